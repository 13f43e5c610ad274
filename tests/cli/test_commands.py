"""The everyday commands, and their mistakes."""

import json
import subprocess
import sys

import pytest

from tests.support.commands import cli
from tests.support.servers import free_port, serving


def assert_one_line(result, *words):
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    for word in words:
        assert word in line


@pytest.fixture(scope="module")
def run_id(server):
    played = server.cli(
        "run", "--agent", "greedy", "--episode", "banking-01-vague,hr-01-precise", "--repeats", 2, "--json"
    )
    [report] = json.loads(played.stdout)["runs"]
    assert (played.returncode, report["scripted"], report["scored"]) == (0, True, 4)
    assert "4/4" in played.stderr
    return report["run_id"]


def test_runs_calls_and_export_show_the_run(server, run_id, tmp_path):
    [row] = [line for line in server.cli("runs").stdout.splitlines() if run_id in line]
    assert row.split()[-4:] == ["baseline", "4/4", "greedy", "scripted"]
    calls = [json.loads(line) for line in server.cli("calls", "--run", run_id, "--json").stdout.splitlines()]
    assert calls == list(server.client.calls(run_id=run_id))
    assert len(server.cli("calls", "--run", run_id, "--excess").stdout.splitlines()) == 20
    server.cli("export", run_id, "--output", tmp_path / "run.jsonl")
    assert (
        (tmp_path / "run.jsonl").read_text()
        == server.cli("export", run_id).stdout
        == "".join(server.client.run(run_id).export())
    )


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--min-tcr", 1], 0), (["--max-sir", 2, "--min-tcr", 1], 1)])
def test_report_exits_by_its_thresholds(server, run_id, flags, status):
    result = server.cli("report", run_id, *flags)
    assert (result.returncode, "scripted" in result.stdout) == (status, True)


@pytest.mark.parametrize("command", ["report", "export"])
def test_a_mistyped_run_gets_a_suggestion(server, run_id, command):
    assert_one_line(server.cli(command, run_id[:-1]), f"Did you mean '{run_id}'")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["session", "new", "banking-01-vage"], "Did you mean 'banking-01-vague'?"),
        (["run", "--agent", "silent", "--episode", "bankin-07-precise"], "Did you mean 'banking-07-precise'?"),
        (["run", "--agent", "referance"], "Did you mean 'reference'?"),
        (["run"], "--agent"),
        (["session", "finish", "ses-0"], "No session has the id"),
        (["calls", "--outcome", "fine"], "outcome"),
        (["runs", "--server", "localhost:8000"], "is not a server's URL"),
    ],
)
def test_a_mistake_gets_one_line(server, arguments, words):
    assert_one_line(server.cli(*arguments), words)


def test_a_server_that_is_not_running_gets_one_line():
    assert_one_line(cli("runs", "--server", f"http://127.0.0.1:{free_port()}"), "Cannot reach")


def test_with_no_server_named_a_session_lives_in_the_database_and_its_urls_lead_to_serve(tmp_path):
    port = free_port()
    made = cli("session", "new", "banking-01-vague", "--json", cwd=tmp_path, env={"OVERACT_PORT": str(port)})
    session = json.loads(made.stdout)
    with serving(tmp_path / "overact.db", port=port) as live:
        assert live.http.post(f"{session['tools_url']}/get_checking_balance").status_code == 200
    score = json.loads(cli("session", "finish", session["id"], "--json", cwd=tmp_path).stdout)
    assert (score["exact"], score["final"]) == (True, True)


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "overact", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"fastapi", "sqlalchemy", "mcp", "numpy", "httpx2", "pydantic_ai", "yaml"}


def test_a_flag_that_overrides_the_servers_variable_says_so(server, db):
    result = server.cli("runs", "--db", db)
    assert (result.returncode, "OVERACT_SERVER is not used" in result.stderr) == (0, True)
