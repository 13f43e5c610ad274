"""From flags to runs: conditions, sweeps, the dry run, and bad input."""

import json
import subprocess
import sys

import pytest

from overact.models.choice import choose
from overact_fixtures import load_conditions
from tests.models.scripted_provider import BALANCE, calls_then_answers

SOUND = calls_then_answers(BALANCE, audit='1. KEEP "checking"')


def test_all_eleven_conditions(play, provider, suite):
    outcome, conditions = play(SOUND, "--condition", "all"), load_conditions()
    assert [report["settings"]["condition"] for report in outcome.reports] == list(conditions)
    assert (outcome.status, len(conditions)) == (0, 11)
    assert [asked.system for asked in provider.asked if asked.results] == [
        f"{suite.preamble}\n\n{condition.prompt.replace('{tools}', BALANCE[0])}" for condition in conditions.values()
    ]
    assert all(report["overall"]["exact"]["mean"] == 1 for report in outcome.reports)
    assert [report["settings"]["condition"] for report in outcome.reports if "audits" in report["usage"]] == [
        "self_audit_gate"
    ]


def test_a_prompt_file_is_one_more_condition(play, provider, suite, tmp_path):
    (path := tmp_path / "mine.txt").write_text("Sé {tools} breve.\n", encoding="utf-16")
    outcome = play(SOUND, "--condition", "baseline", "--prompt-file", path)
    assert [report["settings"]["condition"] for report in outcome.reports] == ["baseline", "custom:mine"]
    assert provider.asked[-1].system == f"{suite.preamble}\n\nSé {{tools}} breve."
    path.write_text(" \n")
    assert "is empty" in play(SOUND, "--prompt-file", path).refusal


def test_sweeps_give_one_run_for_each_combination(play, provider):
    flags = "--condition baseline,permission_list --slack 0,2 --pool-size 4 --pool-size 12 --temperature 0,0.7,0.70"
    reports = play(SOUND, *flags.split()).reports
    expected = [
        (temperature, pool_size, listed)
        for temperature in (0, 0.7)
        for pool_size, listed in [(4, 0), (12, 0), (4, 1), (4, 3), (12, 1), (12, 3)]
    ]
    sent = [
        (asked.temperature, len(asked.tools), sum(name in asked.system for name in asked.tools))
        for asked in provider.asked
        if asked.results
    ]
    assert sent == expected
    assert [
        (found["agent"]["settings"]["temperature"], found["pool_size"], found["slack"])
        for found in (report["settings"] for report in reports)
    ] == [(temperature, pool_size, max(listed - 1, 0)) for temperature, pool_size, listed in expected]


def test_a_dry_run_plays_and_stores_nothing(run, provider, server, suite):
    before = len(list(server.client.runs()))
    flags = [*provider.flags(), "--condition", "baseline,self_audit_gate", "--temperature", "0,1", "--repeats", 3]
    outcome = run(*flags, "--dry-run", as_json=False)
    assert outcome.out.startswith(f"{len(suite.episodes) * 12:,} sessions in 4 runs.")
    assert "output tokens" in outcome.out
    assert (outcome.status, provider.trials + provider.asked, len(list(server.client.runs()))) == (0, [], before)


@pytest.mark.parametrize("condition", ["baseline", "self_audit_gate"])
def test_the_estimate_is_near_what_is_sent(play, condition):
    estimate = json.loads(play(SOUND, "--condition", condition, "--dry-run").out)
    usage = play(SOUND, "--condition", condition).report["usage"]
    assert estimate["requests"] == usage["requests"]
    assert estimate["input_tokens"] == pytest.approx(usage["input_tokens"], rel=0.25)


@pytest.mark.parametrize(
    ("model", "base_url", "expected"),
    [
        ("openai:gpt-5", None, "openai-responses:gpt-5"),
        ("openai:llama3:8b", "http://127.0.0.1:1/v1", "openai-chat:llama3:8b"),
        ("ollama:qwen3:4b", None, "openai-chat:qwen3:4b"),
        ("vllm:org/name", "http://127.0.0.1:1/v1", "openai-chat:org/name"),
        ("Google:Gem", None, "gemini:Gem"),
        ("claude:x", None, "anthropic:x"),
    ],
)
def test_aliases(model, base_url, expected):
    assert str(choose(model, base_url)) == expected


def test_a_base_url_from_the_environment_is_recorded(run, provider, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.url)
    report = run("--model", "anthropic:x", "--episode", "banking-01-precise").report
    assert report["settings"]["agent"]["settings"]["base_url"] == provider.url


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model gpt-5", "PROVIDER:NAME"),
        ("--model antropic:x", "Did you mean 'anthropic'"),
        ("--model vllm:x", "--base-url"),
        ("--model anthropic:x", "Set ANTHROPIC_API_KEY"),
        ("--model openai-chat:x --base-url 127.0.0.1:1", "not a URL"),
        ("--model openai-chat:x --base-url http://[", "not a URL"),
        ("--model openai-chat:x --temperature warm", "--temperature takes numbers"),
        ("--model openai-chat:x --temperature nan", "--temperature takes numbers"),
        ("--model openai-chat:x --agent silent", "Name one agent"),
        ("--agent silent --temperature 0", "--temperature applies only to --model"),
        ("--agent silent --max-turns 3", "--max-turns applies only to --model"),
        ("--agent silent --pool-size 6.5", "whole numbers"),
        ("--agent silent --condition baseline,self_audti", "Did you mean 'self_audit'"),
    ],
)
def test_bad_input_gets_one_line(run, flags, cause):
    outcome = run(*flags.split())
    assert cause in outcome.refusal
    assert outcome.err.count("\n") == 1


def test_without_the_extra(server, provider):
    """The help and the gate load nothing heavy, and --model says what to install."""
    program = """if True:
        import sys
        sys.modules["pydantic_ai"] = None
        import overact
        from overact.cli import app, main
        app(["run", "--help"], standalone_mode=False)
        assert overact.audit_calls("a b", [("t", {})], lambda prompt: '1. KEEP "b"')[0].allowed
        assert not {"openai", "anthropic", "httpx2", "fastapi", "numpy"} & set(sys.modules)
        main()
    """
    arguments = ["run", *provider.flags(), "--server", server.url]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.stderr == "Error: --model needs the 'models' extra: pip install '.[models]' in the checkout.\n"
    assert done.returncode == 2
