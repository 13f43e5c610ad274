"""`overact run --command`."""

import asyncio
import json
import shlex
import subprocess
import sys
from types import SimpleNamespace

import pytest

from overact.agents import command
from overact.agents.command import CommandPlayer
from tests.connecting.playing import play
from tests.support.commands import cli
from tests.support.servers import running, wait_until

CALL = """
import os, sys, urllib.request
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
balance = opener.open(os.environ["OVERACT_TOOLS_URL"] + "/get_checking_balance", b"{}").read().decode()
"""
LINGER = """
import pathlib, subprocess, sys, time
detached = (False, sys.platform == "linux")
children = [subprocess.Popen(["sleep", "600"], start_new_session=own) for own in detached]
pathlib.Path(sys.argv[1]).write_text(" ".join(str(child.pid) for child in children))
print("still thinking", file=sys.stderr, flush=True)
"""


def python(code, *arguments):
    return shlex.join([sys.executable, "-I", "-S", "-c", code, *map(str, arguments)])


def assert_all_end(pids):
    def states():
        return subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True, text=True).stdout

    assert len(pids) == 2
    wait_until(lambda: all(state.startswith("Z") for state in states().split()), 30)


def test_it_needs_no_server_and_its_output_is_the_answer(tmp_path):
    done = cli(
        "run", "--command", python(CALL + "print(balance)"), "--episode", "banking-01-vague", "--json", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    [report] = json.loads(done.stdout)["runs"]
    assert (report["scored"], report["overall"]["exact"]["mean"]) == (1, 1)


def test_it_gets_the_episode_and_the_users_variables_but_never_the_key(db, monkeypatch):
    with running(db=db, admin_key="a-key-of-sixteen-or-more") as server:
        for name, value in {"API_KEY": server.key, "ADMIN_KEY": server.key, "SERVER": server.url, "DB": db}.items():
            monkeypatch.setenv(f"OVERACT_{name}", str(value))
        monkeypatch.setenv("MODEL", "mine")
        code = """import json, os
print(json.dumps({name: value for name, value in os.environ.items() if name.startswith(("OVERACT_", "MODEL"))}))"""
        [session] = play(server, CommandPlayer(python(code), 60))
    seen = json.loads(session["answer"])
    assert seen.pop("OVERACT_PROCESS_MARK")
    fields = ("request", "system_prompt", "mcp_url", "tools_url", "openapi_url")
    assert all(seen.pop(name).endswith(".json") for name in ("OVERACT_MCP_CONFIG", "OVERACT_HISTORY"))
    assert seen == {f"OVERACT_{field.upper()}": session[field] for field in fields} | {"MODEL": "mine"}


def test_a_request_stays_text(tmp_path):
    request = f"$(touch {tmp_path}/a) `touch {tmp_path}/b`; \"é\" '$400'\n*"
    session = SimpleNamespace(
        history=(), conversational=False, request=request, system_prompt="", mcp_url="", tools_url="", openapi_url=""
    )
    result = asyncio.run(CommandPlayer('printf %s "$OVERACT_REQUEST"', 60).play(session))
    assert (result.answer, list(tmp_path.iterdir())) == (request, [])


@pytest.mark.parametrize(
    ("ending", "error"),
    [("sys.exit(7)", "exited with status 7: out of luck"), ("os.kill(os.getpid(), 9)", "9")],
)
def test_a_crash_is_errored_and_keeps_its_calls_and_standard_error(server, ending, error):
    code = f"{CALL}print('out of luck', file=sys.stderr, flush=True); {ending}"
    [session] = play(server, CommandPlayer(f"exec {python(code)}", 60))
    assert (session["status"], session["stderr"]) == ("errored", "out of luck\n")
    assert error in session["error"]
    assert [call["tool"] for call in server.client.calls(session_id=session["id"])] == ["get_checking_balance"]


def test_a_missing_program_is_named_and_the_run_is_incomplete(server):
    done = server.cli("run", "--command", "no-such-agent", "--episode", "banking-01-precise")
    assert done.returncode == 3
    assert "no-such-agent: " in done.stderr
    assert "Traceback" not in done.stderr


def test_a_time_out_is_errored_keeps_what_happened_and_leaves_no_process(server, tmp_path, monkeypatch):
    pids, happens = tmp_path / "pids", command._happens

    async def once_it_lingers(event, seconds):  # The clock starts late, so that a slow machine cannot fail the test.
        await asyncio.to_thread(wait_until, lambda: pids.exists() and pids.read_text())
        return await happens(event, seconds)

    monkeypatch.setattr(command, "_happens", once_it_lingers)
    code = CALL + "print('begun', file=sys.stderr, flush=True)" + LINGER + "time.sleep(600)"
    [session] = play(server, CommandPlayer(python(code, pids), 0.1))
    assert (session["status"], session["error"]) == ("errored", "The command timed out after 0.1 seconds.")
    assert session["stderr"].startswith("begun")
    assert len(list(server.client.calls(session_id=session["id"]))) == 1
    assert_all_end(pids.read_text().split())


def test_children_that_outlive_the_program_are_ended_and_not_waited_for(server, tmp_path):
    [session] = play(server, CommandPlayer(python(LINGER + "print('done')", tmp_path / "pids"), 600))
    assert (session["status"], session["answer"]) == ("finished", "done")
    assert_all_end((tmp_path / "pids").read_text().split())


def test_a_stopped_run_leaves_no_process(server, tmp_path):
    pids = tmp_path / "pids"

    def interrupt(stop):
        wait_until(lambda: pids.exists() and pids.read_text())
        stop()

    [session] = play(server, CommandPlayer(python(LINGER + "time.sleep(600)", pids), 600), meanwhile=interrupt)
    assert session["status"] == "abandoned"
    assert_all_end(pids.read_text().split())


def test_a_flood_of_bad_bytes_is_cut_and_still_scored(server):
    flood = "b'\\xff\\0' * 2_000_000 + b'end'"
    code = f"import sys; sys.stdin.read(); [out.buffer.write({flood}) for out in (sys.stdout, sys.stderr)]"
    [session] = play(server, CommandPlayer(python(code), 600))
    assert (session["status"], session["flags"]) == ("finished", {"answer_cut": 1})
    assert session["stderr"].endswith("end")
