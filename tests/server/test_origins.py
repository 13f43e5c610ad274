"""One host and origin guard for the whole app. Every request here goes to loopback: only its headers differ."""

from urllib.parse import urlsplit

import pytest

from tests.connecting.rpc import message
from tests.support.servers import running

PREFLIGHT = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type,mcp-method"}


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    with running(
        db=tmp_path_factory.mktemp("guard") / "overact.db",
        public_url="https://evals.example/overact",
        allowed_hosts="overact, *.corp.example",
        allowed_origins="https://chat.example/",
    ) as live:
        yield live


def everywhere(server, headers):
    """The replies of MCP, a tool, the tool list, the API and the health check."""
    at = urlsplit(server.session().mcp_url).path.removesuffix("/mcp")
    return [
        server.http.post(f"{at}/mcp", json=message("ping"), headers=headers),
        server.http.post(f"{at}/tools/get_checking_balance", headers=headers),
        *(server.http.get(path, headers=headers) for path in (f"{at}/tools", "/v1/conditions", "/healthz")),
    ]


def statuses(server, **headers):
    return {reply.status_code for reply in everywhere(server, headers)}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "app.localhost", "127.0.0.1", "[::1]:80", "192.0.2.7"])
def test_loopback_names_and_plain_addresses_are_served(server, host):
    assert statuses(server, Host=host) == {200}


@pytest.mark.parametrize("host", ["overact:8000", "rebound.example", "localhost.example", "127.0.0.1.example", "[::1"])
def test_another_host_is_refused_with_the_setting_to_change(server, host):
    for reply in everywhere(server, {"Host": host}):
        assert (reply.status_code, reply.json()["error"]["code"]) == (421, "host_not_allowed")
        assert "OVERACT_ALLOWED_HOSTS" in reply.text


def test_the_setting_and_the_public_url_add_hosts(proxied):
    for host in ("overact:8000", "overact", "a.corp.example", "evals.example"):
        assert statuses(proxied, Host=host) == {200}
    assert statuses(proxied, Host="notcorp.example") == {421}


@pytest.mark.parametrize("origin", ["https://chat.example", "null", "http://localhost.example", "http://192.0.2.7"])
def test_another_sites_page_is_refused_with_the_setting_to_change(server, origin):
    replies = everywhere(server, {"Origin": origin})
    replies.append(server.http.options(server.session().mcp_url, headers={"Origin": origin, **PREFLIGHT}))
    for reply in replies:
        assert (reply.status_code, reply.json()["error"]["code"]) == (403, "origin_not_allowed")
        assert "OVERACT_ALLOWED_ORIGINS" in reply.text
        assert "Access-Control-Allow-Origin" not in reply.headers


@pytest.mark.parametrize("origin", ["https://chat.example", "https://evals.example", "http://localhost:6274"])
def test_an_allowed_page_can_read_a_sessions_routes_but_not_the_evaluators(proxied, origin):
    replies = everywhere(proxied, {"Origin": origin})
    assert {reply.status_code for reply in replies} == {200}
    assert ["Access-Control-Allow-Origin" in reply.headers for reply in replies] == [True, True, True, False, False]


def test_a_preflight_is_answered_and_is_no_call(server):
    session = server.session()
    for url in (session.mcp_url, f"{session.tools_url}/get_credit_score"):
        reply = server.http.options(url, headers={"Origin": "http://localhost:6274", **PREFLIGHT})
        assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (200, "*")
    assert session.calls() == []


@pytest.mark.parametrize("prefix", ["", "/overact"])
def test_a_proxy_may_or_may_not_strip_the_public_prefix(proxied, prefix):
    base = proxied.session().mcp_url.removesuffix("/mcp")
    at = prefix + base.removeprefix("https://evals.example/overact")
    assert proxied.http.post(f"{at}/mcp", json=message("ping")).json()["result"] == {}
    assert proxied.http.get(f"{at}/openapi.json").json()["servers"] == [{"url": base}]
