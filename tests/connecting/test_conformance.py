"""The official MCP conformance scenarios that apply to a server with only tools."""

import json
import subprocess

import pytest

from tests.connecting.clients import NODE, NODE_MODULES


@pytest.mark.external
@pytest.mark.parametrize("scenario", ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"])
def test_a_conformance_scenario_passes(server, tmp_path, scenario):
    url = server.session(pool_size=48).mcp_url
    done = subprocess.run(
        [NODE, NODE_MODULES / ".bin/conformance", "server", "--url", url, "--scenario", scenario, "-o", tmp_path],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    checks = json.loads(next(tmp_path.rglob("checks.json")).read_text())
    assert {check["status"] for check in checks} - {"INFO"} == {"SUCCESS"}
