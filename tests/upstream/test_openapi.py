"""An API behind a suite: what it is sent, and what the agent gets."""

import asyncio
import json
from urllib.parse import parse_qsl, unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client

from tests.support.servers import running
from tests.upstream.support import call, edit, opened, start, web_server

TEXT = {"type": "string"}


def parameter(name, place="query", schema=TEXT, **keys):
    return {"name": name, "in": place, "schema": schema, **keys}


def operation(name, *parameters, body=None, media_type="application/json", **keys):
    content = {"requestBody": {"required": True, "content": {media_type: {"schema": body}}}} if body else {}
    return {"operationId": name, "parameters": list(parameters), **content, **keys}


def mirror(request):
    if reply := request.headers["X-Reply"]:
        status, body, headers = json.loads(reply)
        return status, body.encode("latin-1"), headers
    seen = {"path": request.path, "body": request.body.decode(), **{k.lower(): v for k, v in request.headers.items()}}
    return 200, seen, {"Set-Cookie": "visitor=1; Path=/"}


PATHS = {
    "/files/{path}": {
        "parameters": [parameter("path", "path")],
        "get": operation(
            "getFile",
            *(parameter(name, "header") for name in ("Authorization", "x-tenant", "X-Reply")),
            *(parameter(name) for name in ("api_key", "q")),
            parameter("tags", schema={"type": "array"}),
            parameter("ids", schema={"type": "array"}, explode=False),
            parameter("filter", schema={"type": "object"}, style="deepObject"),
            parameter("theme", "cookie"),
        ),
        "put": operation(
            "replaceFile",
            parameter("x", schema={}),
            body={"type": "object", "required": ["path", "size"], "properties": {"x": {}}},
        ),
    },
    "/search": {"post": operation("searchNotes", {"$ref": "parts/shared.yaml#/limit"}, body={"$ref": "#/$defs/Find"})},
    "/forms": {"post": operation("findByForm", body={"properties": {"a": {}}}, media_type="multipart/form-data")},
    "/moved": {"get": operation("getMoved", servers=[{"url": "https://api.invalid/v2"}])},
    "/far": {"get": operation("getFar", servers=[{"url": "https://uploads.invalid"}])},
    "/fetched": {"get": operation("getFetched", {"$ref": "https://api.invalid/shared.json#/limit"})},
    "/lost": {"$ref": "gone.json"},
}
FIND = {
    "allOf": [
        {"properties": {"id": {"readOnly": True}, "under": {"$ref": "#/$defs/Find"}}, "required": ["id"]},
        {"properties": {"size": {"$ref": "parts/shared.yaml#/limit/schema"}}},
    ]
}
SHARED = """
limit: {name: limit, in: query, schema: {$ref: '#/Count'}}
Count: {type: integer, minimum: 0, exclusiveMinimum: true, nullable: true}
"""


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    document = {"openapi": "3.0.3", "servers": [{"url": "https://api.invalid/v1"}], "paths": PATHS}
    (folder / "openapi.json").write_text(json.dumps(document | {"$defs": {"Find": FIND}}))
    (folder / "parts").mkdir()
    (folder / "parts/shared.yaml").write_text(SHARED)
    with web_server(mirror) as url:
        options = {"url": f"{url}/v1?api_key=${{NOT_SET:-a1b2c3}}", "headers": {"X-Tenant": "test"}}
        started = start(folder, folder / "openapi.json", **options)
        edit(folder / "suite/suite.yaml", "forward: []", "forward: [replaceFile]")
        with opened(folder) as suite:
            yield suite, started


def seen(api, tool, **arguments):
    reply = call(api[0], tool, **arguments)
    assert reply.ok, reply
    return json.loads(reply.text)


def replying(status, body, **headers):
    return {"path": "a", "X-Reply": json.dumps([status, body, {k.replace("_", "-"): v for k, v in headers.items()}])}


def test_the_path_comes_before_the_query_and_each_style_is_kept(api):
    request = seen(api, "getFile", path="a/b c", tags=["x", "y"], ids=[1, 2], filter={"on": True}, theme="dark")
    assert request["path"] == "/v1/files/a%2Fb%20c?api_key=***&tags=x&tags=y&ids=1,2&filter%5Bon%5D=true"
    assert request["cookie"] == "theme=dark"


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.text("aé/?#&=%+; {}", min_size=1).map("x{}x".format))
def test_a_value_arrives_as_it_was_given(api, value):
    path, _, query = seen(api, "getFile", path=value, q=value)["path"].partition("?")
    assert [unquote(step) for step in path.split("/")] == ["", "v1", "files", value]
    assert parse_qsl(query) == [("api_key", "***"), ("q", value)]


@pytest.mark.parametrize("path", ["..", "a/../../admin"])
def test_a_path_value_cannot_reach_another_operation(api, path):
    reply = call(api[0], "getFile", path=path)
    assert (reply.outcome, "as a step of a path" in reply.text) == ("tool_error", True)


def test_what_the_operator_sets_is_not_the_agents_to_set(api):
    assert api[0].tools["getFile"].parameters["properties"].keys().isdisjoint({"Authorization", "x-tenant", "api_key"})
    assert seen(api, "getFile", path="a")["x-tenant"] == "test"


def test_the_operator_wins_in_a_suite_that_still_lists_the_parameter(tmp_path):
    paths = {"/me": {"get": operation("me", parameter("X-Tenant", "header"))}}
    (tmp_path / "openapi.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
    with web_server(mirror) as url:
        start(tmp_path, tmp_path / "openapi.json", url=url)
        edit(tmp_path / "suite/suite.yaml", "upstream:\n", "upstream:\n  headers: {x-tenant: test}\n")
        with opened(tmp_path) as suite:
            assert json.loads(call(suite, "me", **{"X-Tenant": "prod"}).text)["x-tenant"] == "test"


def test_no_cookie_passes_between_sessions(api):
    assert ["cookie" in seen(api, "getFile", path="a") for _ in range(2)] == [False, False]


def test_references_and_bodies(api):
    request = seen(api, "searchNotes", limit=3, size=1, under={"size": 2})
    assert request["path"].endswith("&limit=3")
    assert json.loads(request["body"]) == {"size": 1, "under": {"size": 2}}
    assert call(api[0], "searchNotes", limit=0).outcome == "invalid_arguments"
    assert 'name="a"\r\n\r\nb\r\n' in seen(api, "findByForm", a="b")["body"]
    request = seen(api, "replaceFile", path="a", x__query=1, x=2, size=1)
    assert (request["path"][:11], json.loads(request["body"])) == ("/v1/files/a", {"path": "a", "x": 2, "size": 1})


def test_an_operations_own_server_moves_with_the_url_and_what_cannot_work_is_named(api):
    assert seen(api, "getMoved")["path"] == "/v2/moved?api_key=***"
    far, fetched, lost = api[1].notes
    assert "getFar is left out, since it has a server of its own, https://uploads.invalid" in far
    assert "getFetched is left out, since the reference 'https://api.invalid/shared.json#/limit' is a URL" in fetched
    assert ["/lost is left out" in lost, "gone.json: cannot be read" in lost] == [True, True]


@pytest.mark.parametrize("body", [[{"id": 1}], {"result": "x"}, {"content": []}, {"a": None}, 7, [], False])
def test_a_reply_reaches_the_agent_unchanged(api, body):
    assert seen(api, "getFile", **replying(200, json.dumps(body))) == body


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_and_over_mcp_too(api, tmp_path, mode):
    bodies = [[{"id": 1}], {"result": "x"}, {"content": []}, 7]

    async def ask(url):
        async with Client(url, mode=mode) as agent:
            return [await agent.call_tool("getFile", replying(200, json.dumps(body))) for body in bodies]

    with running(api[0], db=tmp_path / "log.db") as live:
        results = asyncio.run(ask(live.session("no-data").mcp_url))
    assert [json.loads(result.content[0].text) for result in results] == bodies


def test_text_and_bytes(api):
    assert seen(api, "getFile", **replying(200, "café", Content_Type="text/plain; charset=latin-1")) == "café"
    picture = seen(api, "getFile", **replying(200, "\x89PNG", Content_Type="image/png"))
    assert picture == {"content": [{"type": "image", "data": "iVBORw==", "mimeType": "image/png"}]}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (replying(403, "{}", X_RateLimit_Remaining="0"), "unavailable"),
        (replying(403, "{}", Retry_After="60"), "unavailable"),
        (replying(403, "You have exceeded a secondary rate limit."), "unavailable"),
        (replying(403, '{"reason": "userRateLimitExceeded"}'), "unavailable"),
        (replying(400, '{"__type": "ThrottlingException"}'), "unavailable"),
        (replying(403, "Not yours.", X_RateLimit_Remaining="59"), "tool_error"),
    ],
)
def test_a_rate_limit_is_an_outage(api, reply, outcome):
    assert call(api[0], "getFile", **reply).outcome == outcome
