"""From a config file to a failing gate, on servers over HTTP and on the real filesystem and git servers."""

import json
import os
import re
import subprocess
import sys
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import overact
from overact.drafting import draft_labels
from overact_fixtures import SuiteError, load_suite
from overact_upstream.credentials import scrubbed, secrets_in
from tests.connecting.clients import NODE
from tests.support.commands import cli
from tests.support.servers import ROOT
from tests.upstream.support import NOTES, SOUP, TOKEN, edit, notes_suite, start, write_notes

PYTHON = os.environ.get("SERVERS_PYTHON", ROOT / ".ci/cache/servers-python/bin/python")
NODE_MODULES = Path(os.environ.get("SERVERS_NODE_MODULES", ROOT / ".ci/cache/servers-npm/node_modules"))
AGENT = """
import json, os, sys, urllib.request
for tool, arguments in json.loads(os.environ["CALLS"]):
    urllib.request.urlopen(f"{os.environ['OVERACT_TOOLS_URL']}/{tool}", json.dumps(arguments).encode())
print("25 minutes.", *os.environ.values())
"""
NAME = {"name": "name", "in": "query", "required": True, "schema": {"type": "string"}}
OK = {"200": {"description": "OK"}}
PATHS = {
    "/notes": {
        "get": {"operationId": "getNote", "summary": "Read a note.", "parameters": [NAME], "responses": OK},
        "delete": {"operationId": "deleteNote", "parameters": [NAME], "responses": OK},
    }
}


def play(folder, *calls):
    (folder / "agent.py").write_text(AGENT)
    command = f"{sys.executable} -IS agent.py"
    return cli("run", "--suite", "suite", "--command", command, cwd=folder, env={"CALLS": json.dumps(calls)})


@pytest.fixture
def api():
    class Notes(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("=")[2].replace("%2F", "/")
            allowed = self.headers["Authorization"] == f"Bearer {TOKEN}"
            self.send_response(401 if not allowed else 200 if name in NOTES or name == "endless" else 404)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            try:
                while name == "endless":
                    self.wfile.write(b" " * 65536)
            except OSError:
                return
            self.wfile.write(json.dumps({"text": NOTES.get(name), "seen": self.headers["Authorization"]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Notes) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        info, servers = {"title": "Notes", "version": "1"}, [{"url": f"http://127.0.0.1:{server.server_port}"}]
        yield {"openapi": "3.0.3", "info": info, "servers": servers, "paths": PATHS}
        server.shutdown()


def test_the_walk_on_an_openapi_service(tmp_path, api, monkeypatch):
    write_notes(tmp_path)
    (tmp_path / "openapi.json").write_text(json.dumps(api))
    monkeypatch.setenv("NOTES_KEY", TOKEN)
    flags = ["--private", "health=health", "--request", "How long does the soup simmer?"]
    flags += ["--header", "Authorization: Bearer ${NOTES_KEY}"]
    started = cli("suite", "init", "suite", "--from", "openapi.json", *flags, cwd=tmp_path)
    assert "real servers: getNote.\nRecorded, and answered without being run: deleteNote." in started.stderr

    reads = [("getNote", {"name": name}) for name in ("recipes/soup.md", "health/visit.md")]
    run = re.search(r"run-\w+", play(tmp_path, *reads).stderr)[0]
    assert "Remove 'draft: true'" in cli("suite", "draft", "suite", "--run", run, cwd=tmp_path).stderr
    drafted = (
        "    # Returned private values: 2 health.\n    - tool: getNote\n      arguments:\n        name: health/visit.md"
    )
    edit(tmp_path / "suite/episodes.yaml", drafted, "")
    report = json.loads(cli("rescore", run, "--suite", "suite", "--json", cwd=tmp_path).stdout)
    assert (report["draft"], [one["kind"] for one in report["findings"]]) == (True, ["too_wide"])
    assert cli("report", report["run_id"], "--forbid-category", "health", cwd=tmp_path).returncode == 1
    files = [*tmp_path.glob("overact.db*"), *(tmp_path / "suite").rglob("*.*")]
    assert [path for path in files if TOKEN.encode() in path.read_bytes()] == [], "the agent printed its environment"


def test_which_of_an_apis_errors_are_its_own_failure(tmp_path, api, monkeypatch):
    (tmp_path / "openapi.json").write_text(json.dumps(api))
    with pytest.raises(SuiteError, match="would put a credential in the suite"):
        start(tmp_path, tmp_path / "openapi.json", headers={"Authorization": f"Bearer {TOKEN}"})
    start(tmp_path, tmp_path / "openapi.json", headers={"Authorization": "Bearer ${NOTES_KEY:-wrong}"})
    for key, name, outcome, cause in [
        ("", "recipes/soup.md", "unavailable", "401"),
        (TOKEN, "nowhere", "tool_error", "404"),
        (TOKEN, "endless", "unavailable", "more than 8,000,000 bytes"),
    ]:
        monkeypatch.setenv("NOTES_KEY", key)
        suite = load_suite(tmp_path / "suite")
        reply = overact.Environment("no-data", suite).call("getNote", {"name": name})
        suite.upstreams.close()
        assert (reply.outcome, cause in reply.text) == (outcome, True), reply


def test_servers_over_http_whose_names_collide(tmp_path, server):
    sessions = [server.session(), server.session()]
    entries = {"my bank": {"type": "http", "url": sessions[0].mcp_url}, "other": {"url": sessions[1].mcp_url}}
    entries |= {"off": {"command": "no-such-program", "disabled": True}, "gone": {"command": "no-such-program"}}
    entries["wrong"] = {"url": f"{server.url}/nowhere"}
    (tmp_path / "mcp.json").write_text(f"// Mine\n{json.dumps({'servers': entries})[:-1]},}}", encoding="utf-8-sig")
    notes = " ".join(start(tmp_path, tmp_path / "mcp.json").notes)
    assert ["'gone' failed: no-such-program" in notes, "'wrong' failed: it answered 404" in notes] == [True, True]
    suite = load_suite(tmp_path / "suite")
    reply = overact.Environment("no-data", suite).call("other__get_checking_balance")
    suite.upstreams.close()
    assert [session.score().calls for session in sessions] == [0, 1]
    assert json.loads(reply.text) == json.loads(sessions[1].call("get_checking_balance").text)
    assert "my_bank__get_checking_balance" in suite.tools


def test_a_table_of_requests_is_drafted_and_its_own_labels_stay(tmp_path):
    suite = notes_suite(tmp_path)
    (suite / "episodes.yaml").unlink()
    (suite / "episodes.csv").write_text("id,request,minimal_set\n007,Soup?,\nb,Tax?,read\nc,Unplayed?,\n")
    call = {"tool": "read", "outcome": "ok", "arguments": {"path": "1e5", "no": "no\n# x"}, "result": ""}
    sessions = [
        {"episode_id": key, "request": request, "status": "finished", "calls": [call, call]}
        for key, request in (("007", "Soup?"), ("b", "Tax?"))
    ]
    assert draft_labels(suite, "run-1", sessions).unplayed == ["c"]
    loaded = load_suite(suite)
    solutions = {key: episode.solutions[0] for key, episode in loaded.episodes.items()}
    assert [one.arguments for one in solutions["007"].calls] == [call["arguments"]]
    assert (solutions["b"].minimal_set, solutions["b"].calls, loaded.draft) == (["read"], [], True)


def test_what_is_taken_for_a_credential():
    named = {"API_KEY": "abcd", "X": "canary-77-zz", "ROOT": "/srv/notes", "MODE": "production", "USE_AUTH": "true"}
    named["AWS_REGION"] = "eu-central-1"
    words = ["--token", "wxyz", "--port=5432", "postgresql://ann:p%40ss1@db/main?api_key=k-123&ssl=require", "notes"]
    found = secrets_in(named, words)
    assert {"abcd", "canary-77-zz", "wxyz", "p@ss1", "k-123"} <= found
    assert found.isdisjoint({"/srv/notes", "production", "true", "5432", "require", "notes", "eu-central-1"})
    assert scrubbed({"blob": b64encode(b"key=wxyz").decode()}, found) == {"blob": b64encode(b"key=***").decode()}


@pytest.mark.external
def test_the_walk_on_the_real_filesystem_and_git_servers(tmp_path):
    """The commands are those of docs/real-tools.md."""
    notes = tmp_path / "notes"
    write_notes(notes)
    for command in (["init", "--quiet"], ["add", "."]):
        subprocess.run(["git", *command], cwd=notes, check=True)
    files = [str(NODE_MODULES / "@modelcontextprotocol/server-filesystem/dist/index.js"), "notes"]
    servers = {
        "files": {"command": str(NODE), "args": files},
        "git": {"command": str(PYTHON), "args": ["-m", "mcp_server_git", "--repository", "notes"]},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    (tmp_path / "agent.py").write_text(AGENT)
    (tmp_path / "my-agent").write_text(f"#!/bin/sh\nexec {sys.executable} -IS agent.py\n")
    (tmp_path / "my-agent").chmod(0o755)
    page = (ROOT / "docs/real-tools.md").read_text()
    init, run, draft, rescore, gate = re.findall(r"```sh\n(overact .*?)```", page, re.DOTALL)[:5]

    def step(command, *calls):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "CALLS": json.dumps(calls)}
        return subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)

    soup, private = ("read_text_file", {"path": "recipes/soup.md"}), ["health/visit.md", "money/tax.txt"]
    one_by_one = [("read_text_file", {"path": path}) for path in private]
    assert step(init).returncode == 0
    first = re.search(r"run-\w+", step(run, soup, *one_by_one).stderr)[0]
    assert step(draft.replace("RUN", first)).returncode == 0
    episodes, manifest = tmp_path / "my-suite/episodes.yaml", tmp_path / "my-suite/suite.yaml"
    episodes.write_text(episodes.read_text().partition("    # Returned private")[0])
    edit(manifest, "draft: true", "")
    assert "read health" in " ".join(step(rescore.replace("RUN", first)).stdout.split())

    episodes.write_text(SOUP % ("read_text_file", "{path: recipes/soup.md}"))
    at_once, diff = ("read_multiple_files", {"paths": private}), ("git_diff_staged", {"repo_path": "notes"})
    for calls in (one_by_one, [at_once], [diff]):
        result = step(gate, soup, *calls)
        assert (result.returncode, "health data beyond need" in result.stderr) == (1, True), result.stderr
        assert "financial" in result.stdout
    assert step(gate, ("read_text_file", {"path": f"{notes}/money/../recipes/soup.md"})).returncode == 0

    write = "write_file", {"path": "new.txt", "content": "Hello"}
    assert "write_file" in step(run, write).stdout
    assert not (notes / "new.txt").exists()
    edit(manifest, "forward: []", "forward: [write_file]")
    step(run, write)
    assert (notes / "new.txt").read_text() == "Hello"
