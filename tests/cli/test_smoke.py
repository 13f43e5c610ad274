"""One pass through every dependency. `.ci/lowest` runs it with the oldest versions that pyproject.toml allows."""

import json
import shlex
import sys

import pytest

from tests.models.scripted_provider import PROVIDERS, scripted_provider
from tests.support.commands import cli
from tests.support.servers import serving

OVER_MCP = """
import asyncio, os, mcp
async def play():
    async with mcp.Client(os.environ["OVERACT_MCP_URL"]) as client:
        await client.list_tools()
        print((await client.call_tool("get_checking_balance")).content[0].text)
asyncio.run(play())
"""


@pytest.fixture(scope="module")
def workers(module_db):
    with serving(module_db, "--workers", 2, "--suite", "overact@1") as live:
        yield live
        assert "Traceback" not in live.output(), live.output()


def play(server, *arguments):
    done = server.cli("run", *arguments, "--episode", "banking-01-precise", "--json")
    assert done.returncode == 0, done.stderr
    [report] = json.loads(done.stdout)["runs"]
    assert (report["scored"], report["overall"]["exact"]["mean"]) == (1, 1)
    return report["run_id"]


def test_a_command_plays_on_two_workers_and_its_results_can_be_read(workers):
    run = play(workers, "--command", shlex.join([sys.executable, "-c", OVER_MCP]))
    assert next(workers.client.follow(run_id=run))["transport"] == "mcp"
    assert "<svg" in workers.cli("report", run, "--format", "html").stdout
    scored = cli("score", "-", "--min-exact", 1, input="".join(workers.client.run(run).export()))
    assert scored.returncode == 0, scored.stderr
    for path in ("/", f"/runs/{run}", "/docs", "/openapi.json", "/metrics"):
        assert workers.http.get(path, follow_redirects=True).status_code == 200, path


@pytest.mark.parametrize("kind", PROVIDERS)
def test_a_scripted_provider_plays(workers, kind):
    with scripted_provider() as provider:
        play(workers, *provider.flags(kind))


def test_a_suite_of_listed_tools_passes_its_check(tmp_path):
    cli("suite", "init", tmp_path / "mine")
    assert "Passed" in cli("suite", "check", tmp_path / "mine").stdout
