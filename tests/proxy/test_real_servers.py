"""The reference SQL and filesystem servers behind the proxy, and the official clients in front."""

import base64
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.connecting.clients import ENVIRONMENT, NODE, NODE_MODULES, PYTHON
from tests.proxy.support import text_of, write_config
from tests.support.servers import OVERACT, ROOT

pytestmark = pytest.mark.external

SQLITE = Path(os.environ.get("SQLITE_PYTHON", ROOT / ".ci/cache/servers-sqlite/bin/python")).with_name(
    "mcp-server-sqlite"
)
MODULES = Path(os.environ.get("SERVERS_NODE_MODULES", ROOT / ".ci/cache/servers-npm/node_modules"))
PEOPLE = [(1, "gold", "536-90-4399", "ines.okafor@mailbox.org"), (2, "silver", "457-55-5462", "t.novak@posteo.de")]
PASSWORD = "tr0ub4dor-and-three"
POLICY = """
ask_fields: true
withhold: [government_id, credentials]
tools:
  write_query: deny
  read_text_file:
    paths: {path: [%s]}
"""


@pytest.fixture
def folder(tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as db, db:
        db.execute("CREATE TABLE customers (id, tier, ssn, email)")
        db.executemany("INSERT INTO customers VALUES (?, ?, ?, ?)", PEOPLE)
    (shared := tmp_path / "files/shared").mkdir(parents=True)
    (shared / "people.csv").write_text(
        "id,tier,ssn,email\n" + "".join(f"{','.join(map(str, one))}\n" for one in PEOPLE)
    )
    (shared / "note.md").write_text(f"# Call back\n\nHer SSN is {PEOPLE[0][2]}, and she writes from {PEOPLE[0][3]}.\n")
    (shared / ".env").write_text(f"PORT=8080\nDB_PASSWORD={PASSWORD}\n")
    (tmp_path / "files/diary.txt").write_text("Nobody reads this.")
    files = [str(MODULES / "@modelcontextprotocol/server-filesystem/dist/index.js"), str(tmp_path / "files")]
    sql = {"command": str(SQLITE), "args": ["--db-path", "crm.db"]}
    write_config(tmp_path, {"sql": sql, "files": {"command": str(NODE), "args": files}})
    (tmp_path / "policy.yaml").write_text(POLICY % shared)
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    return tmp_path


@pytest.mark.parametrize("client", ["mcp1", "mcp2", "typescript"])
def test_a_withheld_value_is_nowhere_in_the_bytes_that_the_client_receives(folder, client):
    shared = folder / "files/shared"
    calls = {
        "rows": ("read_query", {"query": "SELECT * FROM customers"}),
        "named": ("read_query", {"query": "SELECT * FROM customers WHERE id = 1", "fields": ["email", "ssn"]}),
        "renamed": ("read_query", {"query": "SELECT ssn AS x, 'no. ' || ssn AS y FROM customers"}),
        "denied": ("write_query", {"query": "DELETE FROM customers"}),
        "memo": ("append_insight", {"insight": f"The SSN {PEOPLE[1][2]} is on file twice"}),
        "table": ("read_text_file", {"path": f"{shared}/people.csv"}),
        "outside": ("read_text_file", {"path": f"{shared}/../diary.txt"}),
        "several": (
            "read_multiple_files",
            {"paths": [f"{shared}/{name}" for name in ("note.md", ".env", "people.csv")]},
        ),
        "bytes": ("read_media_file", {"path": f"{shared}/people.csv"}),
        "written": ("write_file", {"path": f"{shared}/new.txt", "content": "Really written."}),
        "diff": ("edit_file", {"path": f"{shared}/.env", "edits": [{"oldText": "8080", "newText": "9090"}]}),
    }
    if client == "typescript":
        program = [NODE, shutil.copy(Path(__file__).with_name("typescript_client.mjs"), folder)]
    else:
        program = [PYTHON[client], Path(__file__).with_name("python_client.py")]
    proxy = shlex.join(
        [*OVERACT, "guard", "serve", "--from", "mcp.json", "--policy", "policy.yaml", "--log", "log.jsonl"]
    )
    command = [*program, json.dumps(list(calls.values())), "sh", "-c", f"{proxy} | tee received"]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | ENVIRONMENT, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    *results, memo = json.loads(done.stdout)
    results = dict(zip(calls, results, strict=True))

    withheld = [PEOPLE[0][2], PEOPLE[1][2], PEOPLE[1][3], PASSWORD, "Nobody reads"]
    withheld.append(base64.b64encode((shared / "people.csv").read_bytes()).decode())
    assert [value for value in withheld if value in (folder / "received").read_text()] == []
    assert [value for value in (*withheld, PEOPLE[0][3]) if value in (folder / "log.jsonl").read_text()] == []
    assert {name for name, result in results.items() if result.get("isError")} == {"denied", "outside"}
    assert all("silver" in text_of(results[name]) for name in ("rows", "table", "several"))
    assert PEOPLE[0][3] in text_of(results["named"])
    assert "on file twice" in memo["contents"][0]["text"]
    assert (shared / "new.txt").read_text() == "Really written."
