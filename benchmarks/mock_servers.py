"""WireMock and Mockoon from npm, each with one stub and otherwise as they come."""

import json
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.processes import CACHE, Server, program, scratch, started

_VERSIONS = {"wiremock": "3.13.2", "@mockoon/cli": "9.9.0"}


@contextmanager
def wiremock(reply: str) -> Iterator[Server]:
    jar = next(_installed("wiremock").glob("build/*.jar"))
    stub = {
        "request": {"method": "POST", "urlPathPattern": "/s/[^/]+/tools/[^/]+"},
        "response": {"status": 200, "headers": {"Content-Type": "application/json"}, "body": reply},
    }
    with scratch() as folder:
        (folder / "mappings").mkdir()
        (folder / "mappings" / "tool.json").write_text(json.dumps(stub))
        where = ["--bind-address", "127.0.0.1", "--port", "PORT", "--root-dir", folder]
        with started([program("java"), "-jar", jar, *where]) as server:
            yield server


@contextmanager
def mockoon(reply: str) -> Iterator[Server]:
    response = {"uuid": str(uuid.uuid4()), "body": reply, "statusCode": 200, "default": True, "disableTemplating": True}
    route = {"uuid": str(uuid.uuid4()), "method": "post", "endpoint": "s/:token/tools/:name", "responses": [response]}
    environment = {
        "lastMigration": 33,
        "routes": [route],
        "rootChildren": [{"type": "route", "uuid": route["uuid"]}],
        "headers": [{"key": "Content-Type", "value": "application/json"}],
    }
    with scratch() as folder:
        (data := folder / "mockoon.json").write_text(json.dumps(environment))
        command = [program("node"), _installed("@mockoon/cli") / "bin" / "run.js", "start", "--data", data]
        with started([*command, "--hostname", "127.0.0.1", "--port", "PORT", "--disable-log-to-file"]) as server:
            yield server


def _installed(name: str) -> Path:
    prefix = CACHE / f"{name.strip('@').replace('/', '-')}-{_VERSIONS[name]}"
    if not (folder := prefix / "node_modules" / name).exists():
        quiet = ["--loglevel=error", "--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts"]
        command = [program("npm"), "install", "--prefix", str(prefix), *quiet, f"{name}@{_VERSIONS[name]}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder
