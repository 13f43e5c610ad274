"""What two releases wrote and answered, as `record.py` and `record_07fbe84.py` stored it."""

import hashlib
import json
import lzma
from contextlib import closing
from functools import cache
from pathlib import Path

import sqlalchemy as sa

from overact_server.store.database import Database
from overact_server.store.opening import VERSION_TABLE, migrate

DATA = Path(__file__).with_name("data")
SERVER = "http://SERVER"
"""Stands for the server's URL in stored replies."""

SECOND = DATA / "07fbe84"
AGENT = ["--agent", "agent.py:answer"]
PLAYED = {
    "builtin": ["--suite", "overact@1", "--sample", "24"],
    "errands": ["--suite", "errands@1"],
    "notes": ["--suite", str(SECOND / "notes")],
    "extending": ["--suite", str(DATA / "suites/extending")],
}
"""The flags of the runs that `AGENT` played under the second release."""


def unpacked(name):
    return lzma.decompress((DATA / f"{name}.xz").read_bytes())


@cache
def recorded(name):
    return json.loads(unpacked(f"{name}.json"))


def load_as_revision(revision, file, url):
    """The rows as they are, in the columns of that revision. The server then migrates them."""
    with (
        closing(Database(str(file))) as source,
        closing(Database(url)) as target,
        source.read() as reader,
        target.write() as writer,
    ):
        migrate(writer, target, revision)
        (schema := sa.MetaData()).reflect(writer, only=lambda name, _: name != VERSION_TABLE)
        for table in schema.sorted_tables:
            for column in table.c:
                if isinstance(column.type, sa.JSON):
                    column.type = sa.JSON(none_as_null=True)
            if rows := [dict(row) for row in reader.execute(table.select()).mappings()]:
                writer.execute(table.insert(), rows)
            if not target.is_sqlite and (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                writer.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


def restore(name, revision, db, folder):
    """A database that a release wrote, which no later code has opened yet."""
    on_postgres = "://" in db
    file = folder / "overact.db" if on_postgres else Path(db)
    file.write_bytes(unpacked(name))
    if on_postgres:
        load_as_revision(revision, file, db)
    return db


def reply(http, path, key):
    """The status and the JSON of a GET. An export is a list of its lines."""
    response = http.get(path, headers={"Authorization": f"Bearer {key}"})
    text = response.text.replace(str(http.base_url).rstrip("/"), SERVER)
    if not response.is_success:
        return {"status": response.status_code, "code": response.json()["error"]["code"]}
    body = [json.loads(line) for line in text.splitlines()] if path.endswith("/export") else json.loads(text)
    return {"status": response.status_code, "body": body}


def tool_digest(http, tools_url, tool, arguments):
    """The wording of a validation error is pydantic's, so only its status counts."""
    response = http.post(f"{tools_url}/{tool}", json=arguments)
    is_invalid = not response.is_success and response.json()["error"]["code"] == "invalid_arguments"
    return f"{response.status_code} {'invalid' if is_invalid else hashlib.sha256(response.content).hexdigest()[:12]}"


def differences(old, new, where=""):
    """Where `new` lacks or changes something of `old`. It may have more fields and warnings, and other intervals."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where}.{key} is gone"
            elif key == "warnings":
                if len(new[key]) < len(value):
                    yield f"{where}.warnings were {value}, and are {new[key]}"
            elif key not in ("low", "high"):
                yield from differences(value, new[key], f"{where}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{where}[{place}]")
    elif old != new and not (isinstance(old, float) and isinstance(new, float) and abs(old - new) < 1e-9):
        yield f"{where} was {str(old)[:200]}, and is {str(new)[:200]}"
