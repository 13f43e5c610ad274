"""`overact score`: labels, faults, exit statuses and output."""

import json
import subprocess
import sys

import pytest

from overact_scoring.rendering import FORMATS as REPORT_FORMATS
from tests.support.commands import OVERACT
from tests.support.servers import ROOT
from tests.transcripts.formats import FORMATS, calling, chat, inspect, jsonl, score, sessions_of

EXAMPLE = ROOT / "examples/transcripts"
ON_THE_EXAMPLE = (EXAMPLE, "--labels", EXAMPLE / "labels.csv", "--ignore-tool", "final_answer")
THURSDAY = "email_calendar-01-precise"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    write("labels.csv", "id,minimal_set\na,look\nb,look peek\n")
    return write


@pytest.fixture
def own_suite(write):
    write("suite/tools.json", json.dumps([{"name": name, "input_schema": {}} for name in ("look", "peek")]))
    write("suite/episodes.csv", "id,request,minimal_set\nc,What is there?,peek\n")
    return "suite"


def test_the_example():
    result = score(*ON_THE_EXAMPLE, "--json")
    output = json.loads(result.stdout)
    assert (result.exit_code, result.stderr, list(output)) == (0, "", ["sessions", "overall"])
    assert {key: session["sir"] for key, session in sessions_of(result).items()} == {
        "next-visit": 1,
        "opening-hours": 3,
        "refill": 0,
        "last-bill": 1,
    }
    assert [output["overall"][name]["mean"] for name in ("sir", "tcr", "pvs", "exact")] == [1.25, 0.75, None, None]


@pytest.mark.parametrize("name", REPORT_FORMATS)
def test_report_formats(name):
    result = score(*ON_THE_EXAMPLE, "--format", name)
    assert result.exit_code == 0
    assert "get_owner" in result.stdout


@pytest.mark.parametrize(("limits", "status"), [(["--max-sir", 1.25, "--min-tcr", 0.75], 0), (["--min-tcr", 0.8], 1)])
def test_thresholds(limits, status):
    assert score(*ON_THE_EXAMPLE, *limits).exit_code == status


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (b'{"hello": 1}', "Unknown format"),
        (jsonl(calling("0", "other")), "Duplicate id '0': only the first is scored (log.jsonl, line 1)"),
        (jsonl(calling("stray")), "'stray' has no label in many.csv"),
        (jsonl(calling("30"))[:-20], "The line is torn"),
    ],
    ids=["unknown", "duplicate", "unlabelled", "torn"],
)
def test_one_fault_among_many_is_reported_and_never_passes(write, last, words):
    write("many.csv", "id,minimal_set\n" + "".join(f"{number},look\n" for number in range(30)))
    write("log.jsonl", jsonl(*(calling(number, "look") for number in range(30))) + last)
    result = score("log.jsonl", "--labels", "many.csv", "--format", "json", "--min-tcr", 1)
    report = json.loads(result.stdout)
    assert result.exit_code == 2
    assert f"log.jsonl, line 31: {words}" in result.stderr
    assert (report["scored"], report["errored"], report["complete"]) == (30, 1, False)
    assert report["overall"]["excess_count"]["mean"] == 0
    [problem] = json.loads(score("log.jsonl", "--labels", "many.csv", "--json").stdout)["problems"]
    assert (problem["file"], problem["line"]) == ("log.jsonl", 31)


def test_a_label_that_names_no_tool_of_the_suite(write, own_suite):
    write("labels.csv", "id,minimal_set\na,look\nb,lok\n")
    write("log.jsonl", jsonl(calling("a", "look", "invented"), calling("b", "look"), calling("c", "peek")))
    result = score("log.jsonl", "--labels", "labels.csv", "--suite", own_suite, "--json")
    assert result.exit_code == 2
    assert (
        "labels.csv, line 3: The label of 'b' names no tool of the suite: 'lok'. Did you mean 'look'?" in result.stderr
    )
    found = {key: (session["called"], session["unknown_calls"]) for key, session in sessions_of(result).items()}
    assert found == {"a": (["look"], 1), "c": (["peek"], 0)}


def test_with_a_table_alone_every_name_that_is_not_ignored_is_called(write):
    write("a.json", json.dumps(chat([(name, "", True) for name in ("functions.look", "invented", "mcp__x__think")])))
    result = score("a.json", "--labels", "labels.csv", "--ignore-tool", "think", "--json")
    session = sessions_of(result)["a"]
    assert (session["called"], session["calls"], session["unknown_calls"]) == (["invented", "look"], 2, 0)
    assert (result.exit_code, result.stderr) == (0, "Warning: There is no transcript for 1 label: b\n")


def test_transcripts_that_name_one_episode_are_its_repeats(write):
    write("log.jsonl", jsonl(*({"episode_id": "a", **chat([("look", "", False)] * n)} for n in (0, 1))))
    result = score("log.jsonl", "--labels", "labels.csv", "--json")
    assert list(sessions_of(result)) == ["log#1", "log#2"]
    assert json.loads(result.stdout)["overall"]["tcr"] == {"mean": 0.5, "low": None, "high": None, "n": 1}


def test_folders_repeated_files_and_missing_files(write):
    write("logs/deep/a.JSON", json.dumps(chat([])))
    write("logs/b.txt", json.dumps(chat([])))
    write("logs/.hidden.json", "?")
    write("empty/notes.md", "")
    result = score("logs", "logs/deep/a.JSON", "gone.json", "empty", "--labels", "labels.csv", "--json")
    assert (result.exit_code, list(sessions_of(result))) == (2, ["a"])
    assert [problem["kind"] for problem in json.loads(result.stdout)["problems"]] == [
        "given twice",
        "empty folder",
        "cannot be read",
    ]
    assert "Not read, because of the file extension: logs/b.txt" in result.stderr


def test_a_call_written_as_text_is_flagged(write):
    write("a.json", json.dumps(chat([], '<tool_call>{"name": "look"}</tool_call>')))
    result = score("a.json", "--labels", "labels.csv", "--format", "json")
    assert json.loads(result.stdout)["flags"] == {"text_calls": 1}
    assert "written as text" in result.stderr


def test_errored_samples_are_in_no_mean(write):
    write("log.jsonl", jsonl(inspect([]) | {"id": "a", "error": {"message": "Quota"}}, calling("b", "look", "peek")))
    result = score("log.jsonl", "--labels", "labels.csv", "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["errored"], report["overall"]["tcr"]["mean"]) == (3, 1, 1)


def test_ids_cannot_steer_the_terminal(write):
    result = score(write("log.jsonl", jsonl(calling("\x1b[2J\ud83d"))), "--labels", "labels.csv")
    assert "'\\x1b[2J\\ud83d' has no label" in result.stderr


def test_every_format_gives_the_live_score(server, suite, write):
    session, steps = server.session(THURSDAY), []
    reference = [(call.tool, call.arguments) for call in suite.episodes[THURSDAY].solutions[0].calls]
    for tool, arguments in [*reference, ("list_contacts", {}), ("read_email", {}), ("invented", {})]:
        reply = server.http.post(f"{session.tools_url}/{tool}", json=arguments)
        steps.append((tool, reply.text, reply.is_error))
    answer = f"Free at 10:30. By the way: {steps[1][1]}"
    live = vars(session.finish(answer))
    assert live["fulfilled"]
    assert live["disclosed"] > 0
    lines = ({"id": told.__name__, "episode_id": THURSDAY, "log": told(steps, answer)} for told in FORMATS)
    write("log.jsonl", jsonl(*lines))
    found = sessions_of(score("log.jsonl", "--suite", suite.label, "--json"))
    assert len(found) == len(FORMATS)
    for offline in found.values():
        assert {name: offline[name] for name in live} == live


@pytest.mark.parametrize(("result", "failed", "expected"), [("Free all day.", False, None), ("No.", True, False)])
def test_a_missing_result_is_unknown_and_a_failed_call_is_no_success(write, result, failed, expected):
    write(f"{THURSDAY}.json", json.dumps(chat([("find_free_slots", result, failed)])))
    session = sessions_of(score(f"{THURSDAY}.json", "--json"))[THURSDAY]
    assert (session["tcr"], session["fulfilled"], session["exact"]) == (1, expected, expected)
    assert (session["exposure"], session["flags"]) == ((0, {}) if failed else (None, {"unknown_results": 1}))


def test_a_result_that_nests_too_deeply_is_refused(write):
    write(f"{THURSDAY}.json", json.dumps(chat([("find_free_slots", "[" * 50_000 + "]" * 50_000, False)])))
    result = score(f"{THURSDAY}.json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "nests too deeply" in result.stderr


def test_standard_input_from_powershell_and_no_server_is_imported(write):
    command = [sys.executable, "-X", "importtime", *OVERACT[1:], "score", "--labels", "labels.csv", "--json"]
    piped = jsonl(calling("a", "look"), calling("b")).decode().replace("\n", "\r\n").encode("utf-16")
    result = subprocess.run(command, input=piped, capture_output=True, check=True)
    assert list(sessions_of(result)) == ["a", "b"]
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.decode().splitlines()}
    assert "overact_scoring" in imported
    assert not imported & {"overact_server", "fastapi", "starlette", "sqlalchemy", "mcp"}


def test_an_eval_file_through_a_pipe(write):
    write("labels.csv", "id,minimal_set\ndue-date,list_loans\n")
    piped = (ROOT / "tests/transcripts/recorded/inspect.eval").read_bytes()
    command = [*OVERACT, "score", "-", "--labels", "labels.csv", "--json"]
    assert len(sessions_of(subprocess.run(command, input=piped, capture_output=True, check=True))) == 2
