"""Writes the packed files of `data/07fbe84`. It takes that commit, installed in an environment of its own:

RELEASED/bin/python tests/release/record_07fbe84.py
"""

import itertools
import json
import os
import runpy
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from record import cli, pack, serving
from stored import AGENT, PLAYED, SECOND, reply

import overact
from overact_scoring import SCORER_VERSION

answer = runpy.run_path(str(SECOND / "agent.py"))["answer"]


def play_by_command():
    shutil.copy(SECOND / "agent.py", ".")
    runs = {}
    for name, flags in PLAYED.items():
        runs[name] = json.loads(cli("run", *AGENT, *flags, "--name", name, "--json"))["runs"][0]["run_id"]
    cli("publish", runs["errands"])
    cli("publish", runs["notes"], env={"OVERACT_SUITE": str(SECOND / "notes")})
    return runs


def play_by_client(team):
    runs = {}
    for name, agent in {"half": ("scripted", "reference"), "recorded": ("recorded", "a capable model")}.items():
        runs[name] = team.create_run(name, suite="overact@1", sample=8, agent={"kind": agent[0], "name": agent[1]})
    for session in runs["recorded"]:
        session.finish(answer(session))
    for number, session in enumerate(itertools.islice(runs["half"], 5)):
        answer(session)
        session.finish("Done.", error="The provider went away." if number == 2 else None)
    runs["uploaded"] = runs["recorded"].rescore(SECOND / "amended")
    answer(opened := next(iter(runs["half"])))
    return {name: run.id for name, run in runs.items()}, opened.id


def main():
    cli("run", "--agent", "silent", "--suite", "overact@1", "--sample", 1)  # Which made it the database's default.
    runs = play_by_command()
    keys = {team: cli("keys", "create", team).strip() for team in ("local", "lab-b")}
    with serving() as (url, http):
        played, session = play_by_client(overact.connect(url, keys["local"]))
        runs |= played
        paths = [f"/v1/runs/{run}{part}" for run in runs.values() for part in ("", "/report", "/scores")]
        paths += ["/v1/sessions?limit=1000", f"/v1/compare?a={runs['builtin']}&b={runs['recorded']}"]
        paths += [f"/v1/runs/{runs[name]}/export" for name in ("notes", "half")]
        replies = {path: reply(http, path, keys["local"]) for path in paths}
    exports = {name: cli("export", runs[name]) for name in ("errands", "notes")}
    with closing(sqlite3.connect("overact.db", isolation_level=None)) as database:
        # So that the open session keeps its lease, whatever the clock of a later test says.
        database.execute("UPDATE sessions SET lease_until = '2999' || substr(lease_until, 5) WHERE status = 'open'")
        database.execute("VACUUM")
    pack("07fbe84/overact.db", Path("overact.db").read_bytes())
    about = {"runs": runs, "open_session": session, "keys": keys, "baseline": cli("baseline", runs["errands"])}
    pack("07fbe84/stored.json", about | {"replies": replies, "exports": exports})


if __name__ == "__main__":
    assert SCORER_VERSION == 1
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
