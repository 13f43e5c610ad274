"""A command that fails says so in one line, with the right status, and destroys nothing."""

import json
import os
import resource
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import overact
from overact.cli import main
from overact.client.transport import _whole_lines
from tests.support.commands import OVERACT, cli
from tests.support.servers import wait_until


def played(server, name="café ≥ 日本"):
    run = server.client.create_run(name, sample=3)
    for session in run:
        session.finish("Done.")
    return run


@pytest.fixture(scope="module")
def run(server):
    return played(server)


def started(server, *arguments, **options):
    def as_in_a_terminal():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": as_in_a_terminal} | options
    return subprocess.Popen([*OVERACT, *arguments, "--server", server.url], **options)


def status_here(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["overact", *map(str, arguments)])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as ending:
        main()
    return ending.value.code


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="Needs Linux.")
@pytest.mark.parametrize("command", ["report", "export"])
def test_output_to_a_full_disk(server, run, command):
    with open("/dev/full", "w") as full:
        process = started(server, command, run.id, stdout=full)
    assert process.communicate()[1] == "Error: Cannot write the output: No space left on device.\n"
    assert process.returncode == 2


def test_a_reader_that_has_left_is_no_failed_limit(server, run):
    process = started(server, "export", run.id, stdout=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_an_export_that_does_not_fit_keeps_the_old_file_and_leaves_no_draft(server, run, tmp_path):
    (old := tmp_path / "run.jsonl").write_text("good")
    done = server.cli_process(
        "export", run.id, "-o", old, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))
    )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, f"Error: Cannot write {old}: File too large.")
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "good")


def test_an_export_of_a_run_that_is_deleted_meanwhile_keeps_the_old_file(server, tmp_path, monkeypatch, capsys):
    def deleted_after_a_line(self):
        lines = export(self)
        yield next(lines)
        self.delete()
        yield from lines

    export = overact.Run.export
    monkeypatch.setattr(overact.Run, "export", deleted_after_a_line)
    (old := tmp_path / "run.jsonl").write_text("good")
    assert status_here(monkeypatch, "export", played(server).id, "-o", old, "--server", server.url) == 2
    assert "was deleted while it was being read" in capsys.readouterr().err
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "good")


def test_an_export_that_ends_early_fails(server, run, monkeypatch, capsys):
    lines = list(run.export())
    monkeypatch.setattr(overact.Run, "export", lambda self: iter(lines[:2]))
    assert status_here(monkeypatch, "export", run.id, "--server", server.url) == 2
    assert "after 2 of 3 lines" in capsys.readouterr().err


def test_a_crash_is_no_failed_limit(server, run, monkeypatch, capsys):
    monkeypatch.setattr(overact.Run, "export", lambda self: 1 / 0)
    assert status_here(monkeypatch, "export", run.id, "--server", server.url) == 4
    assert "ZeroDivisionError" in capsys.readouterr().err


@given(st.lists(st.text("a\n\r\u2028", max_size=4), max_size=8))
def test_lines_are_the_same_however_they_arrive(chunks):
    begun = []
    lines = [line for chunk in chunks for line in _whole_lines(begun, chunk)]
    assert [*lines, "".join(begun)] == "".join(chunks).replace("\n", "\n|").split("|")


def test_the_parts_of_a_long_line_are_not_copied_until_it_ends():
    begun, chunk = [], "x" * 65536
    for _ in range(100):
        assert _whole_lines(begun, chunk) == []
    assert list(map(len, begun)) == [65536] * 100


def test_redirected_output_is_utf8_whatever_the_code_page(server, run):
    done = server.cli_process(
        "report", run.id, "--format", "html", env={"PYTHONIOENCODING": "cp1252"}, encoding="utf-8"
    )
    assert "café ≥ 日本" in done.stdout


@pytest.mark.parametrize("module", ["typer", "sqlalchemy"])
def test_ctrl_c_while_the_program_loads(tmp_path, module):
    code = f"""
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, given: (event, *given[:1]) == ("import", "{module}") and signal.raise_signal(2))
runpy.run_module("overact", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", code, "runs"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.returncode in (130, -signal.SIGINT)) == ("", True)


@pytest.mark.parametrize("signals", [["SIGHUP"], ["SIGINT"] * 3, ["SIGTERM", "SIGHUP", "SIGINT"]], ids=" ".join)
def test_signals_leave_no_agent_running(server, tmp_path, signals):
    def is_running(agent):
        with suppress(psutil.NoSuchProcess):
            return agent.status() != psutil.STATUS_ZOMBIE

    (pids := tmp_path / "pids").touch()
    agent = f"sleep 600 & echo $$ $! >> {shlex.quote(str(pids))}; wait"
    runner = started(server, "run", "--command", agent, "--sample", "3", stdout=subprocess.DEVNULL)
    wait_until(lambda: len(pids.read_text().split()) == 6)
    agents = [psutil.Process(int(pid)) for pid in pids.read_text().split()]
    for name in signals:
        runner.send_signal(getattr(signal, name))
    assert "Traceback" not in runner.communicate(timeout=120)[1]
    assert runner.returncode not in (0, 1)
    wait_until(lambda: not any(map(is_running, agents)), 30)


def test_a_key_is_not_quietly_made_in_a_new_database(tmp_path):
    refused = cli("keys", "create", "lab", cwd=tmp_path)
    assert (refused.returncode, refused.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert f"There is no database at {tmp_path / 'overact.db'}" in refused.stderr
    named = cli("keys", "create", "lab", "--db", "overact.db", cwd=tmp_path)
    assert "a new one is made" in named.stderr
    assert f"in the database {tmp_path / 'overact.db'}" in named.stderr
    assert len(json.loads(cli("keys", "list", "--json", cwd=tmp_path).stdout)["items"]) == 1
