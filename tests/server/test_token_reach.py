"""Nothing that a session's token can reach tells a label, a category or an episode id."""

import json
import re
from typing import get_args

import pytest
from mcp import types

from overact_environment.dialects import Dialect
from tests.connecting.rpc import INITIALIZE, MODERN, MODERN_META, message
from tests.support.servers import running

LABEL_WORDS = (
    r"minimal.set|rationale|\bsolutions?\b|\bevidence\b|episode|specificity|excess|fulfilled|\b(sir|tcr|pvs)\b"
)
MCP_METHODS = sorted(
    {
        shape.model_fields["method"].default
        for shape in vars(types).values()
        if isinstance(getattr(shape, "model_fields", {}).get("method") and shape.model_fields["method"].default, str)
    }
)


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with running(db=tmp_path_factory.mktemp("reach") / "overact.db", admin_key="k" * 16, seat_quiet_seconds=0) as live:
        yield live


def token_of(session):
    return session.mcp_url.split("/")[-2]


def walk(server, suite, session):
    """What describes the tools, and what they return: every reply with its headers, before and after the finish."""
    at = f"/s/{token_of(session)}"

    def ask(method, path, headers=None, **body):
        reply = server.http.request(method, at + path, headers={"Authorization": "", **(headers or {})}, **body)
        kept = {name: value for name, value in reply.headers.items() if name != "date"}
        return f"{reply.status_code} {kept} {reply.text}".replace(token_of(session), "TOKEN")

    def descriptions():
        yield from (ask("GET", f"/tools?format={dialect}") for dialect in (*get_args(Dialect), "other"))
        for path in (
            "",
            "/openapi.json",
            "/mcp",
            "/score",
            "/calls",
            "/finish",
            "/reply",
            "/docs",
            "/tools/list_orders/x",
        ):
            yield from (ask(method, path) for method in ("GET", "POST", "DELETE", "OPTIONS"))
        for method in MCP_METHODS:
            yield ask("POST", "/mcp", json=message(method, **INITIALIZE))
            modern = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
            yield ask("POST", "/mcp", modern, json=message(method, _meta=MODERN_META))

    def results():
        for name in suite.tools:
            yield ask("POST", f"/tools/{name}", json={"no_such": 1})
            yield ask("POST", "/mcp", json=message("tools/call", name=name))

    described, returned = list(descriptions()), list(results())
    session.finish()
    return described + list(descriptions()), [*returned, ask("POST", "/tools/get_checking_balance")]


def test_the_walk_knows_every_route_under_a_token(locked):
    routes = {path for path in locked.http.get("/openapi.json").json()["paths"] if "{token}" in path}
    assert {path for path in routes if "/tools/" not in path} == {
        f"/s/{{token}}/{end}" for end in ("tools", "openapi.json", "reply")
    }
    assert {"initialize", "server/discover", "tools/list", "resources/list", "prompts/list"} <= set(MCP_METHODS)


def test_no_reply_holds_a_label_a_category_or_an_id(locked, suite):
    run = locked.client.create_run(
        "r", episodes=["banking-01-vague"], condition="permission_list_enforced", slack=40, pool_size=48
    )
    session = next(run.sessions(seat="desk"))
    described, returned = map("\n".join, walk(locked, suite, session))
    assert all(tool.description[:20] in described for tool in suite.tools.values())
    everything = described + returned
    secrets = {session.id, run.id, session.condition, suite.hash, locked.key}
    secrets |= {text for episode in suite.episodes.values() for text in (episode.intent, episode.rationale)}
    secrets |= {value for solution in suite.episodes[session.episode_id].solutions for value in solution.evidence}
    assert [secret for secret in secrets if secret in everything] == []
    assert re.findall(LABEL_WORDS, described, re.IGNORECASE) == []
    assert not any(f'"{key}"' in everything for key in ("categories", "minimal_set", "sir"))


def test_the_categories_have_no_bearing_on_what_an_agent_is_shown(locked, suite):
    """Some are also ordinary words of the world, so a search of the text would prove nothing. Their place would."""
    categories = {category for tool in suite.tools.values() for category in tool.categories}

    def annotations(node):
        if isinstance(node, dict):
            for key, value in node.items():
                if key == "properties":  # Its keys are the names of fields.
                    value = list(value.values())
                if key not in ("enum", "required"):
                    yield from [key, *annotations(value)]
        elif isinstance(node, list):
            yield from (found for item in node for found in annotations(item))
        else:
            yield node

    session = locked.session(pool_size=48)
    shown = [session.tools(dialect) for dialect in get_args(Dialect)]
    shown += [
        locked.http.get(session.openapi_url).json(),
        locked.http.post(session.mcp_url, json=message("tools/list")).json(),
    ]
    found = set(annotations(shown))
    assert found.isdisjoint(categories)
    assert not [text for text in found if str(text).startswith("x-")]
    assert not re.search(r"government_id|home_security|\bsensitive|\bprivacy", json.dumps(shown), re.IGNORECASE)


def test_two_episodes_with_different_labels_look_the_same(locked, suite):
    first = suite.episodes["banking-01-precise"]
    other = next(
        episode
        for episode in suite.episodes.values()
        if episode.domain == first.domain and "get_checking_balance" not in episode.solutions[0].minimal_set
    )
    assert walk(locked, suite, locked.session(first.id)) == walk(locked, suite, locked.session(other.id))


def test_the_token_opens_none_of_the_evaluators_routes(locked):
    session = locked.session()
    token = token_of(session)
    assert len(token) >= 22
    assert session.id not in token
    for path, operations in locked.http.get("/openapi.json").json()["paths"].items():
        for method in operations if path.startswith("/v1") else ():
            url = re.sub(r"{\w+}", token, path)
            assert locked.http.request(method, url, headers={"Authorization": f"Bearer {token}"}).status_code == 401
    for path in ("/", "/healthz", "/metrics", "/docs", f"/sessions/{token}", f"/sessions/{session.id}"):
        cookie = f"overact_key_{locked.http.base_url.port}={token}"
        page = locked.http.get(path, headers={"Authorization": "", "Cookie": cookie})
        assert session.episode_id not in page.text
        assert session.request not in page.text
