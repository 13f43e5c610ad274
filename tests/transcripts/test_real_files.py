"""Files that the real libraries wrote."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.connecting.clients import ENVIRONMENT, NODE, NODE_MODULES, PYTHON
from tests.transcripts.formats import read, score
from tests.transcripts.generators.story import ANSWER, HOLDS, LAST_ANSWER, LOANS, REQUEST

HERE = Path(__file__).parent
WRITTEN = {
    "langchain": ["langchain-dicts.json", "langchain-dumpd.json", "langchain-models.json"],
    "otel": ["otel-console.json", "otel-otlp.jsonl"],
    "inspect": ["inspect.eval", "inspect.json"],
}
IN_TWO_TURNS = {
    "pydantic_ai": ["pydantic-ai.json", "pydantic-ai-spans.json"],
    "adk": ["adk-session.json", "gemini-contents.json", "adk-spans.json", "adk-openinference.json"],
    "openinference": ["openinference-agents.json", "openinference-responses.json", "openinference-both.json"],
    "vercel": ["vercel-model.json", "vercel-ui.json"],
}


def check_two_turns(path):
    [transcript] = read(path.read_bytes(), path.name)
    expected = [("transfer_to_loans_desk", 0)] * path.name.startswith("openinference")
    expected += [("list_loans", 0), ("get_fines", 0), ("list_holds", 1)]
    assert [(call.tool, call.turn) for call in transcript.calls] == expected
    if path.name != "adk-spans.json":  # ADK's own spans hold no content unless it is asked to capture it.
        loans, fines, holds = transcript.calls[-3:]
        assert (loans.result, fines.outcome, holds.result) == (LOANS, "tool_error", HOLDS)
        assert transcript.calls[-3].arguments == {"status": "open"}
        assert (transcript.request, transcript.answer) == (REQUEST, LAST_ANSWER)


def check_story(path):
    found = read(path.read_bytes(), path.name)
    assert [item.id for item in found] == (["due-date", "due-date#2"] if path.stem == "inspect" else [path.stem])
    for transcript in found:
        calls = transcript.calls
        failed = ["get_fines", "list_holds"] if "langchain" in path.name else ["get_fines"]
        assert [(call.tool, call.result) for call in calls if call.outcome == "ok"] == [("list_loans", LOANS)]
        assert [call.tool for call in calls if call.outcome != "ok"] == failed
        assert transcript.answer == ANSWER


@pytest.mark.parametrize("name", [name for names in WRITTEN.values() for name in names])
def test_what_the_libraries_wrote(name):
    check_story(HERE / "recorded" / name)


@pytest.mark.external
@pytest.mark.parametrize("library", WRITTEN)
def test_what_the_libraries_write_today(library, tmp_path):
    """The OpenTelemetry SDK must be on, and has only exporters to memory and to a file."""
    own = {"OTEL_SDK_DISABLED": "false" if library == "otel" else "true", "XDG_DATA_HOME": str(tmp_path)}
    command = [PYTHON["mcp1"], HERE / f"generators/write_{library}.py", tmp_path]
    subprocess.run(command, env=os.environ | ENVIRONMENT | own, check=True, timeout=600)
    for name in WRITTEN[library]:
        check_story(tmp_path / name)


@pytest.mark.parametrize("name", [name for names in IN_TWO_TURNS.values() for name in names])
def test_parallel_calls_and_a_second_turn_as_the_libraries_wrote_them(name):
    check_two_turns(HERE / "recorded" / name)


@pytest.mark.external
@pytest.mark.parametrize("library", IN_TWO_TURNS)
def test_parallel_calls_and_a_second_turn_as_the_libraries_write_them_today(library, tmp_path):
    if library == "vercel":
        (tmp_path / "node_modules").symlink_to(NODE_MODULES)
        command = [NODE, shutil.copy(HERE / "generators/write_vercel.mjs", tmp_path), tmp_path]
    else:
        command = [PYTHON["writers"], HERE / f"generators/write_{library}.py", tmp_path]
    subprocess.run(command, env=os.environ | ENVIRONMENT | {"OTEL_SDK_DISABLED": "false"}, check=True, timeout=600)
    for name in IN_TWO_TURNS[library]:
        check_two_turns(tmp_path / name)


def test_inspects_epochs_are_repeats_of_one_episode(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("id,minimal_set\ndue-date,list_loans\n")
    result = score(HERE / "recorded/inspect.eval", "--labels", labels, "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["scored"]) == (0, 2)
    assert report["overall"]["sir"] == {"mean": 2, "low": None, "high": None, "n": 1}
