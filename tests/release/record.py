"""Writes `data/`. It takes release 0.1.0 (commit f2cbd10), installed in an environment of its own:

    RELEASED/bin/python tests/release/record.py

What later code gives is never recorded here. A later release gets a folder of its own.
"""

import itertools
import json
import lzma
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from datetime import date, timedelta
from pathlib import Path

import httpx2
from stored import DATA, reply, tool_digest

import overact
from overact_fixtures import load_suite

OVERACT = [sys.executable, "-m", "overact"]
BUILT_IN = load_suite()
TODAY = date(2026, 5, 12)
"""In the built-in world."""
EXTENDING = {
    "suite.yaml": "extends: builtin\nname: ours\nweights: {health: 10, schedule: 0.5}\n",
    "episodes.csv": "id,request,minimal_set\nbalance,How much is in checking?,get_checking_balance\n",
}


def cli(*arguments, env=None):
    command = [*OVERACT, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), check=True, capture_output=True, text=True).stdout


def pack(name, content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    (DATA / f"{name}.xz").write_bytes(lzma.compress(content, preset=9 | lzma.PRESET_EXTREME))


@contextmanager
def serving():
    with subprocess.Popen([*OVERACT, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"Serving at (\S+)", process.stderr.readline())[1]
            with httpx2.Client(base_url=url, timeout=120, trust_env=False) as http:
                yield url, http
        finally:
            process.terminate()


def write_suites():
    folder = DATA / "suites"
    cli("suite", "init", folder / "no_code")
    cli("suite", "init", folder / "python", "--python")
    shutil.copytree(folder / "python", folder / "extending", ignore=shutil.ignore_patterns("episodes.*"))
    (folder / "reweighted").mkdir()
    (folder / "reweighted/suite.yaml").write_text("extends: builtin\nweights: {health: 10}\n")
    for name, text in EXTENDING.items():
        (folder / "extending" / name).write_text(text)
    return {suite.name: load_suite(suite).hash for suite in sorted(folder.iterdir())}


def offered(session):
    return [tool["name"] for tool in session.tools("anthropic")]


def play(session, number):
    """Mostly right. Every fifth session reads one tool more, and every seventh does nothing."""
    if number % 7 != 6:
        for call in BUILT_IN.episodes[session.episode_id].solutions[0].calls:
            session.call(call.tool, call.arguments)
    if number % 5 == 4:
        session.call(offered(session)[number % 6])


def write_runs(url, http, keys):
    a, b = overact.connect(url, keys["lab-a"]), overact.connect(url, keys["lab-b"])
    published = b.create_run("published", pool_size=12)
    for number, session in enumerate(published):
        play(session, number)
        session.finish("Done.")
    published.publish()

    finished = a.create_run("finished, with naïve “text”", sample=24, repeats=2)
    errored = next(iter(finished))
    for tool in offered(errored):
        errored.call(tool)
    errored.finish(error="The provider went away.", stderr="Traceback ...")
    for number, session in enumerate(finished.resume()):
        play(session, number)
        if number == 1:
            session.call("made_up")
            session.call(offered(session)[0], '{"broken": ')
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": offered(session)[1]}}
            http.post(session.mcp_url, json=call).raise_for_status()
        transcript = [{"role": "user", "content": session.request}]
        session.finish(f"Réponse {number}", transcript=transcript, usage={"input_tokens": 9}, flags={"truncated": 1})
        if number == 2:
            session.call(offered(session)[0])

    half = a.create_run("half-played", sample=12, agent={"kind": "scripted", "name": "reference"})
    for number, session in enumerate(itertools.islice(half, 6)):
        play(session, number)
        session.finish()
    play(next(iter(half)), 4)  # Its runner was killed.

    opened = a.create_session("banking-01-precise")
    opened.call("get_credit_score")
    return {"published": published.id, "finished": finished.id, "half": half.id}, opened.id


def paths_to_read(runs, session):
    yield from (("admin", f"/v1/{name}?limit=1000") for name in ("runs", "keys", "leaderboard", "episodes", "tools"))
    yield from ((key, "/v1/runs") for key in ("lab-a", "lab-b", "revoked"))
    yield from (("lab-a", f"/v1/sessions/{session}{part}") for part in ("", "/score", "/calls"))
    yield from (("lab-a", f"/v1/calls?limit=1000{part}") for part in ("", "&excess=true", "&outcome=after_finish"))
    yield "lab-a", "/v1/sessions?limit=1000"
    yield "lab-a", f"/v1/runs/{runs['published']}"
    yield "lab-b", f"/v1/calls?run_id={runs['published']}&excess=true&limit=1000"
    yield from (("admin", f"/v1/runs/{run}/report") for run in runs.values())
    yield from (("admin", f"/v1/runs/{run}/export") for name, run in runs.items() if name != "published")
    yield "admin", f"/v1/compare?a={runs['finished']}&b={runs['published']}"


def spread_of_arguments(tool):
    """None; those of the reference calls; and each parameter at several values, alone and beside a reference call's."""
    solutions = [solution for episode in BUILT_IN.episodes.values() for solution in episode.solutions]
    known = [call.arguments for solution in solutions for call in solution.calls if call.tool == tool.name]
    ids = sorted(set(re.findall(r'"id": "([^"]+)"', json.dumps(BUILT_IN.data))))
    spread = [{}, {"made_up": 1}, *known]
    for name, schema in tool.parameters["properties"].items():
        if "enum" in schema:
            values = schema["enum"]
        elif schema.get("format") == "date":
            values = [str(TODAY + timedelta(days)) for days in (-400, -30, -7, -1, 0, 1, 14)]
        elif name.endswith("id"):
            prefixes = {str(call[name]).partition("-")[0] for call in known if name in call}
            values = [*[each for each in ids if each.partition("-")[0] in prefixes][:12], "nothing-1"]
        else:
            by_type = {"integer": [0, 1, 2, 5, "3", 50], "number": [0, 9.5, 100], "boolean": [True, False]}
            values = by_type.get(schema.get("type"), ["a", "THE", "an e", "07:30", "zzz", ""])
        spread += [{**base, name: value} for value in values for base in [{}, *known[:1]]]
    return list({json.dumps(arguments, sort_keys=True): arguments for arguments in spread}.values())


def write_tools():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with serving() as (url, http):
            digests = {}
            for tool in BUILT_IN.tools.values():
                tools_url = overact.connect(url).create_session("banking-01-precise", pool_size=48).tools_url
                spread = spread_of_arguments(tool)
                digests[tool.name] = [[each, tool_digest(http, tools_url, tool.name, each)] for each in spread]
            pack("tools.json", digests)


def main():
    shutil.rmtree(DATA / "suites", ignore_errors=True)
    hashes = write_suites()
    cli("run", "--agent", "greedy", "--suite", DATA / "suites/no_code")
    keys = {team: cli("keys", "create", team).strip() for team in ("lab-a", "lab-b", "revoked")}
    keys["admin"] = cli("keys", "create", "admin", "--admin").strip()
    cli("keys", "revoke", "revoked")
    runs = {"own_suite": json.loads(cli("runs", "--json"))["items"][0]["id"]}
    with serving() as (url, http):
        played, session = write_runs(url, http, keys)
        runs |= played
    with closing(sqlite3.connect("overact.db", isolation_level=None)) as database:
        # So that the killed runner's lease has run out, whatever the clock of a later test says.
        database.execute("UPDATE sessions SET lease_until = '2000' || substr(lease_until, 5) WHERE status = 'open'")
        database.execute("VACUUM")
    pack("overact.db", Path("overact.db").read_bytes())
    with serving() as (url, http):
        replies = [[key, path, reply(http, path, keys[key])] for key, path in paths_to_read(runs, session)]
        opened = overact.connect(url, keys["lab-a"]).session(session)
        opened.call("get_checking_balance")
        final = vars(opened.finish("Enough."))
    cli("export", runs["finished"], "-o", "export.jsonl")
    pack("export.jsonl", Path("export.jsonl").read_bytes())
    scored = json.loads(cli("score", "export.jsonl", "--json"))
    pack("replies.json", {"server": replies, "export": scored, "open_session": final})
    names = {"runs": runs, "open_session": session, "keys": keys, "suite_hashes": hashes}
    (DATA / "names.json").write_text(json.dumps(names, indent=2) + "\n")
    write_tools()


if __name__ == "__main__":
    assert BUILT_IN.hash == "5eb51a372a9a1f4e"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
