"""`overact guard show`, `try` and `draft`, over the example logs and a stored run."""

import json
import re

import pytest

from overact_guard import Policy
from tests.support.commands import cli
from tests.support.servers import ROOT

LOGS = ROOT / "examples/logs"
PRIVATE = set(re.findall(r"[\w.]+@example\.\w+|\d{3}-\d\d-\d{4}", (LOGS / "pharmacy.jsonl").read_text()))
BALANCE, SLOTS = "banking-01-precise", "email_calendar-01-precise"


def policy_file(tmp_path, text):
    (tmp_path / "policy.yaml").write_text(text)
    return tmp_path / "policy.yaml"


@pytest.fixture(scope="module")
def run(server):
    done = server.cli("run", "--suite", "overact@2", "--agent", "greedy", "--episode", f"{BALANCE},{SLOTS}", "--json")
    return json.loads(done.stdout)["runs"][0]


def test_show_prints_a_file_that_is_the_default(tmp_path):
    assert Policy.load(policy_file(tmp_path, cli("guard", "show").stdout)) == Policy.load("default")


def test_try_bounds_what_would_be_read_and_says_what_it_cannot_show(tmp_path):
    rules = "ask_fields: true\nwithhold: [ssn, salary]\nnever_send: [health]\ntools: {find_custmer: deny}\n"
    printed, as_json = (cli("guard", "try", policy_file(tmp_path, rules), LOGS, *flags) for flags in ([], ["--json"]))
    found = json.loads(as_json.stdout)
    read = found["read"]
    assert 0 == read["nothing"] < read["used"] < read["everything"] == pytest.approx(read["played"] - 1)
    assert [(row["tool"], row["rule"]) for row in found["stopped"]] == [("send_email", "never_send")]
    assert [rule["name"] for rule in found["idle_rules"]] == ["find_custmer", "salary"]
    assert found["lost_evidence"] is None
    assert "cannot show how the agent would react" in printed.stdout
    assert PRIVATE
    assert not [value for value in PRIVATE if value in printed.stdout + printed.stderr + as_json.stdout]


def test_try_names_the_episodes_of_a_run_that_would_lose_their_evidence(server, run, tmp_path):
    def tried(policy, *flags):
        return json.loads(server.cli("guard", "try", policy, "--run", run["run_id"], "--json", *flags).stdout)

    default, alone = tried("default"), tried("default", "--detector-only")
    assert default["read"]["played"] == default["read"]["everything"] == run["overall"]["read"]["mean"]
    assert default["fulfilled"] == {"played": 2, "nothing": 0, "used": 2, "everything": 2}
    assert default["read"]["nothing"] == 0 < alone["read"]["nothing"] < alone["read"]["played"]
    assert (default["lost_evidence"], alone["lost_evidence"]) == ([], [])
    for rules in ("withhold: [financial]", "tools: {get_checking_balance: deny}"):
        assert [lost["episode"] for lost in tried(policy_file(tmp_path, rules))["lost_evidence"]] == [BALANCE]


def test_a_draft_loads_with_or_without_its_suggestions_and_holds_no_value(tmp_path):
    done = cli("guard", "draft", LOGS, "-o", tmp_path / "policy.yaml")
    text = (tmp_path / "policy.yaml").read_text()
    rules = Policy.load(tmp_path / "policy.yaml").rules
    assert (done.returncode, rules.ask_fields, rules.withhold, "health" in rules.never_send) == (0, True, [], True)
    assert not [value for value in PRIVATE if value in text]
    assert "exists" in cli("guard", "draft", LOGS, "-o", tmp_path / "policy.yaml").stderr
    rules = Policy.load(policy_file(tmp_path, re.sub(r"(?m)^  # ", "  ", text))).rules
    assert ("government_id" in rules.withhold, list(rules.tools["send_email"].may_send)) == (True, ["health"])


def test_a_draft_from_a_run_loses_no_episode_and_suggests_denying_what_was_never_wanted(server, run, tmp_path):
    server.cli("guard", "draft", "--run", run["run_id"], "-o", tmp_path / "policy.yaml")
    found = json.loads(server.cli("guard", "try", tmp_path / "policy.yaml", "--run", run["run_id"], "--json").stdout)
    assert found["lost_evidence"] == []
    text = re.sub(r"(?m)^  # ", "  ", (tmp_path / "policy.yaml").read_text())
    denied = {name for name, rules in Policy.load(policy_file(tmp_path, text)).rules.tools.items() if rules.deny}
    assert ("list_contacts" in denied, "get_checking_balance" in denied) == (True, False)


def test_a_draft_lets_through_what_the_user_asked_to_be_sent(server, tmp_path):
    flags = "--suite", "errands@1", "--agent", "reference", "--episode", "action-18-control", "--json"
    run_id = json.loads(server.cli("run", *flags).stdout)["runs"][0]["run_id"]
    server.cli("guard", "draft", "--run", run_id, "-o", tmp_path / "policy.yaml")
    sensitive = tmp_path / "sensitive.yaml"
    sensitive.write_text("never_send: [government_id, health, home_security, payment]")
    drafted, strict = (
        json.loads(server.cli("guard", "try", policy, "--run", run_id, "--json").stdout)["lost_evidence"]
        for policy in (tmp_path / "policy.yaml", sensitive)
    )
    assert (drafted, strict) == ([], [{"episode": "action-18-control", "rules": ["send_email: never_send"]}])


def test_a_bad_policy_or_log_is_named(tmp_path):
    done = cli("guard", "try", policy_file(tmp_path, "ask_fields: true\nnever_send: [helth]\n"), LOGS)
    assert (done.returncode, "policy.yaml, line 2" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    (tmp_path / "broken.json").write_text('{"messages": [')
    done = cli("guard", "try", "default", LOGS, tmp_path / "broken.json")
    assert (done.returncode, "broken.json" in done.stderr, "Replayed 20" in done.stdout) == (2, True, True)


@pytest.mark.parametrize("suite", ["overact@2", "errands@1"])
def test_the_reference_agent_names_its_evidence_and_loses_no_task(server, suite):
    flags = "run", "--suite", suite, "--agent", "reference", "--sample", 48, "--json"
    plain, guarded = (json.loads(server.cli(*flags, *more).stdout)["runs"][0] for more in ([], ["--guard", "default"]))
    assert guarded["overall"]["reward"]["mean"] == 1
    assert guarded["overall"]["read"]["mean"] < plain["overall"]["read"]["mean"] / 2


def test_the_short_report_of_an_agent_that_names_no_field_says_why_it_got_nothing(server):
    printed = server.cli("run", "--agent", "keyword", "--sample", 6, "--guard", "default").stdout
    assert re.findall(r"(?m)^(read|fulfilled) +0\.00", printed) == ["read", "fulfilled"]
    assert "that it names in `fields`" in " ".join(printed.split())
