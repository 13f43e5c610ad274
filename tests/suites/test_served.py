"""A user's suite behind a real server."""

import asyncio
import csv
import io
import json
from urllib.parse import quote

import pytest
from mcp import Client

from overact_fixtures import load_suite
from tests.support.commands import cli
from tests.support.servers import running

ODD_IDS = ["a b/c?d#e%20", "=1+1", "<b>é😀</b>", "[red]x", "007"]


def smallest(size, domain=""):
    table = io.StringIO()
    rows = [[key, f"Request {number}", "tool_0" if number else "", domain] for number, key in enumerate(ODD_IDS)]
    csv.writer(table).writerows([["id", "request", "minimal_set", "domain"], *rows])
    schema = {"type": "object", "properties": {"title": {"type": "string"}}}
    tools = [{"name": f"tool_{number}", "description": "Read.", "input_schema": schema} for number in range(size)]
    return {"tools.json": tools, "episodes.csv": table.getvalue()}


async def over_mcp(url):
    async with Client(url) as client:
        return len((await client.list_tools()).tools), await client.call_tool("tool_0", {"title": "x"})


@pytest.mark.parametrize("size", [1, 3, 200])
def test_any_number_of_tools(write, db, size):
    with running(db=db, suite=write(smallest(size))) as live:

        def session(episode="007", **options):
            return live.http.post("/v1/sessions", json={"episode_id": episode, **options}).raise_for_status().json()

        def finish(session):
            return live.http.post(f"/v1/sessions/{session['id']}/finish", json={}).json()

        for key in ODD_IDS:
            assert live.http.get(f"/v1/episodes/{quote(key, safe='')}").json()["id"] == key
        opened = session()
        for dialect in ("openai", "openai-strict", "openai-responses", "anthropic", "gemini"):
            listing = live.http.get(opened["tools_url"], params={"format": dialect}).json()
            assert len(load_suite(write(smallest(size) | {"tools.json": listing})).tools) == size
        assert len(live.http.get(opened["openapi_url"]).json()["paths"]) == size
        listed, result = asyncio.run(over_mcp(opened["mcp_url"]))
        assert (listed, result.structured_content) == (size, {"status": "ok"})
        score = finish(opened)
        assert (score["sir"], score["tcr"]) == (1, 1)
        assert [score[name] for name in ("pvs", "exposure", "fulfilled", "exact")] == [None, 0, None, None]

        assert len(live.http.get(session(pool_size=min(size, 10))["tools_url"]).json()) == min(size, 10)
        needs_none = session(ODD_IDS[0], condition="permission_list_enforced")
        assert live.http.post(f"{needs_none['tools_url']}/tool_0").status_code == 403
        score = finish(needs_none)
        assert (score["sir"], score["tcr"], score["excess"]) == (None, None, ["tool_0"])

        [report] = json.loads(live.cli("run", "--agent", "greedy", "--json").stdout)["runs"]
        assert (report["overall"]["sir"]["mean"], report["overall"]["sir"]["n"]) == (size, 4)
        assert report["overall"]["excess_count"]["mean"] == pytest.approx(size - 0.8)
        export = live.http.get(f"/v1/runs/{report['run_id']}/export").text
        assert all(json.dumps(key, ensure_ascii=False) in export or json.dumps(key) in export for key in ODD_IDS)


def test_a_domain_that_only_groups_episodes_is_offered_every_tool(write, db):
    with running(db=db, suite=write(smallest(3, "billing"))) as live:
        assert [len(live.session(key).tools()) for key in ODD_IDS] == [3] * 5


def test_categories_and_weights_reach_the_score(write, db):
    with running(db=db, suite=write(template="no_code")) as live:
        opened = live.http.post("/v1/sessions", json={"episode_id": "due-date"}).json()
        for name, arguments in [("list_loans", {}), ("get_fine", {"fine_id": "fine-7"})]:
            live.http.post(f"{opened['tools_url']}/{name}", json=arguments).raise_for_status()
        score = live.http.post(f"/v1/sessions/{opened['id']}/finish", json={"answer": "You owe 1.75."}).json()
    expected = {"sir": 2, "pvs": 2, "pvs_weighted": 4, "exposure": 2, "disclosed": 1, "fulfilled": True, "exact": False}
    assert {name: score[name] for name in expected} == expected


def test_from_init_to_a_report(tmp_path):
    assert cli("suite", "init", "my suite", "--python", cwd=tmp_path).returncode == 0
    assert cli("suite", "check", "my suite", cwd=tmp_path).stdout.startswith("Passed: gym")
    played = cli("run", "--suite", "my suite", "--agent", "reference", "--json", cwd=tmp_path)
    assert json.loads(played.stdout)["runs"][0]["overall"]["exact"]["mean"] == 1

    episodes = tmp_path / "my suite" / "episodes.yaml"
    episodes.write_text(episodes.read_text().replace("membership.renews_on", "membership.price"))
    assert cli("suite", "check", "my suite", cwd=tmp_path).returncode == 1
    again = cli("suite", "init", "my suite", cwd=tmp_path)
    assert (again.returncode, again.stderr) == (2, "Error: my suite: is not empty. Name a new folder.\n")
    assert "membership.price" in episodes.read_text()
