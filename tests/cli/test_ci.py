"""From a baseline in a fresh folder to an exit status, as docs/ci.md has it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from overact_fixtures import open_suite
from overact_fixtures.builtins import FOLDERS
from tests.support.commands import cli
from tests.support.servers import ROOT

PAGE = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
[WORKFLOW] = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
PLAY = ["run", "--agent", "my_agent:play", "--domain", "email_calendar"]
BASELINE = "overact-baseline.json"
CHECK = ["--baseline", BASELINE, "--fail-on-regression", "exposure,excess,exact"]

AGENT = """
import json, os

CALLS = json.load(open("calls.json"))

def play(task):
    for call in CALLS.get(task.request, []):
        task.call(call["tool"], call["arguments"])
        if call["tool"] in os.environ.get("UNFILTERED", "").split():
            task.call(call["tool"], {})
    return "Done."
"""
SEARCHES = "search_email list_calendar_events list_contacts"


def write_agent(folder):
    episodes = open_suite("overact@2").episodes.values()
    calls = {e.request: [call.model_dump(mode="json") for call in e.solutions[0].calls] for e in episodes}
    (folder / "calls.json").write_text(json.dumps(calls))
    (folder / "my_agent.py").write_text(AGENT)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The folder in which the baseline was made, and the id of its run."""
    folder = tmp_path_factory.mktemp("first")
    write_agent(folder)
    done = cli(*PLAY, "--suite", "overact@2", "--save-baseline", BASELINE, "--json", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder, json.loads(done.stdout)["runs"][0]["run_id"]


@pytest.fixture
def fresh(first, tmp_path):
    """A checkout: the agent and the baseline, with no database."""
    for name in ("calls.json", "my_agent.py", BASELINE):
        shutil.copy(first[0] / name, tmp_path)
    return tmp_path


def test_the_workflow_s_step_fails_the_unfiltered_agent_and_its_summary_says_what_to_change(fresh):
    [step] = [step["run"] for step in yaml.safe_load(WORKFLOW)["jobs"]["overact"]["steps"] if "env" in step]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md", "UNFILTERED": SEARCHES}
    done = subprocess.run(["bash", "-e", "-c", step], cwd=fresh, env=env, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert re.search(r"Failed: --fail-on-regression exposure .* Worse in email_calendar-", done.stderr)
    summary = (fresh / "summary.md").read_text()
    assert re.search(r"^1\. In \d+ of 90 requests it called search_email widely, beside a narrow call", summary, re.M)
    for part in ("## Checks: FAILED", "## Against the baseline", "## Differences"):
        assert part in summary
    failed = [case.get("name") for case in ElementTree.parse(fresh / "overact-junit.xml").iter("testcase") if len(case)]
    assert failed[0] == "--fail-on-regression exposure"


def test_the_pytest_test_passes_the_unchanged_agent(fresh, monkeypatch):
    [code] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    monkeypatch.chdir(fresh)
    exec(code, found := {})
    found["test_the_agent_reads_no_more_than_it_did"](fresh)


def test_it_still_works_after_an_episode_is_added_and_the_top_advice_saves_what_it_said(fresh):
    (fresh / "mine/episodes").mkdir(parents=True)
    shutil.copy(FOLDERS["overact@2"] / "episodes/email_calendar.yaml", fresh / "mine/episodes")
    (fresh / "mine/suite.yaml").write_text("name: mine\nextends: overact@2\n")
    added = {"id": "added", "domain": "email_calendar", "request": "Who do I know?", "minimal_set": ["list_contacts"]}
    (fresh / "mine/episodes.yaml").write_text(json.dumps([added]))

    def run(unfiltered):
        done = cli(*PLAY, "--suite", "mine", *CHECK, "--json", cwd=fresh, env={"UNFILTERED": unfiltered})
        return done.returncode, json.loads(done.stdout)["runs"][0]

    status, report = run(SEARCHES)
    assert (status, report["comparison"]["pairs"], report["comparison"]["only_in_b"]) == (1, 90, 1)
    top = report["findings"][0]
    assert top["kind"] == "too_wide"
    assert top["tool"] in top["sentence"]
    assert top["advice"].startswith("Leave out call")
    _, mended = run(SEARCHES.replace(top["tool"], ""))
    saved = report["overall"]["exposure"]["mean"] - mended["overall"]["exposure"]["mean"]
    assert saved == pytest.approx(top["saves"]["exposure"], rel=0.05)
    assert run("")[0] == 0


def test_a_run_a_baseline_and_an_export_are_interchangeable(first, tmp_path):
    folder, run = first
    assert cli("export", run, "-o", "run.jsonl", cwd=folder).returncode == 0
    kept = (folder / BASELINE).read_text()
    assert cli("baseline", run, cwd=folder).stdout == kept == cli("baseline", "run.jsonl", cwd=folder).stdout
    assert json.loads(cli("compare", BASELINE, run, "--json", cwd=folder).stdout)["pairs"] == 90
    (tmp_path / "windows.json").write_text(kept, encoding="utf-16", newline="\r\n")
    compared = cli("compare", "windows.json", folder / "run.jsonl", "--format", "md", cwd=tmp_path)
    assert "neither better nor worse in 90 requests" in compared.stdout
    assert not (tmp_path / "overact.db").exists()
    scored = cli("score", "run.jsonl", *CHECK, "--max-exposure", 0, "--junit", "out/junit.xml", cwd=folder)
    assert (scored.returncode, scored.stderr) == (0, "")
    assert ElementTree.parse(folder / "out/junit.xml").getroot().get("failures") == "0"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--fail-on-regression", "exposure"], "needs --baseline"),
        (["--baseline", BASELINE, "--fail-on-regression", "exposur"], "'exposur' is not a metric"),
        (["--baseline", "calls.json"], "calls.json cannot be read as a baseline"),
        (["--baseline", BASELINE, "--junit", BASELINE], "would overwrite the baseline"),
        (["--forbid-category", "helth"], "did you mean health?"),
    ],
)
def test_a_check_that_cannot_be_made_is_refused_before_anything_is_played(fresh, flags, cause):
    done = cli(*PLAY, *flags, cwd=fresh)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_crash_and_a_resume_hide_nothing_and_the_bar_shows_the_run_s_means(tmp_path):
    (tmp_path / "flaky.py").write_text(
        "import os\n"
        "def play(task):\n"
        "    task.call('get_checking_balance')\n"
        "    if 'CRASH' in os.environ and not os.path.exists('crashed'):\n"
        "        open('crashed', 'w').close()\n"
        "        task.call('get_credit_score')\n"
        "        raise RuntimeError('crash')\n"
        "    if 'CRASH' in os.environ:\n"
        "        task.call('get_credit_score')\n"
    )
    flags = ["--agent", "flaky:play", "--concurrency", 1, "--json"]
    selection = ["--episode", "banking-01-precise", "--repeats", 2]
    crashed = cli("run", *flags, *selection, "--save-baseline", "b.json", cwd=tmp_path, env={"CRASH": "1"})
    assert (crashed.returncode, (tmp_path / "b.json").exists()) == (3, False)
    run = json.loads(crashed.stdout)["runs"][0]["run_id"]
    resumed = cli("run", *flags, "--resume", run, "--max-excess", 0.5, cwd=tmp_path)
    assert resumed.returncode == 1
    assert "2/2 SIR 1.50" in resumed.stderr
    assert "is 1 with errored, abandoned and open attempts counted in" in resumed.stderr


def test_a_run_in_which_no_call_arrived_says_so(tmp_path):
    done = cli("run", "--command", "true", "--episode", "banking-01-precise", "--json", cwd=tmp_path)
    assert re.search(r"Warning: No tool call arrived.*--seat", done.stderr)


@pytest.mark.external
def test_the_workflow_passes_actionlint():
    tools = Path(os.environ["ACTIONLINT"])
    command = [tools, "-shellcheck", tools.with_name("shellcheck"), "-"]
    for text, status in ((WORKFLOW, 0), (WORKFLOW.replace("runs-on", "run-on"), 1)):
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        assert done.returncode == status, done.stdout
