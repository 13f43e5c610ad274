"""The shipped nginx configuration, unchanged, in front of a real server or of stand-ins that misbehave."""

import json
import re
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from tests.deployment.network import in_background, own_network, proxy
from tests.support.postgres import open_folder
from tests.support.servers import Live, serving, wait_until

pytestmark = pytest.mark.external

TOOL = "get_checking_balance"
KEY = "an-admin-key-for-the-tests"


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.arrived.append(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/crash"):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.server.server_address[0].encode())

    def log_message(self, *_):
        pass


def stand_in(address, arrived):
    server = ThreadingHTTPServer((address, 8000), StandIn)
    server.arrived = arrived
    return in_background(server)


def post(nginx, path="/"):
    return httpx2.post(nginx.url + path, content=b"{}", trust_env=False, timeout=120)


@pytest.fixture
def nginx():
    with own_network(), proxy() as started:
        yield started


class TestWithAServer:
    @pytest.fixture(scope="class")
    @classmethod
    def live(cls):
        with (
            open_folder() as folder,
            own_network(),
            proxy() as nginx,
            serving(folder / "a.db", port=8000, env={"OVERACT_ADMIN_KEY": KEY}),
            closing(Live(nginx.url, None, KEY)) as live,
        ):
            nginx.replicas.append("127.0.0.1")
            live.log = nginx.log
            yield live

    def test_urls_keep_the_host_and_its_port(self, live):
        reply = live.http.post(
            "/v1/sessions", json={"episode_id": "banking-01-vague"}, headers={"Host": "localhost:99"}
        )
        assert reply.json()["mcp_url"].startswith("http://localhost:99/s/")

    def test_each_event_of_the_stream_arrives_before_the_next_call(self, live):
        session = live.session()
        with live.http.stream("GET", "/v1/calls/stream", params={"session_id": session.id}) as stream:
            events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
            for seq in (1, 2):
                session.call(TOOL)
                assert next(events)["seq"] == seq

    @pytest.mark.parametrize("megabytes", [2, 40])
    def test_an_oversized_call_is_recorded(self, live, megabytes):
        session, body = live.session(), b" " * (megabytes * 2**20)
        for content in (body, iter([body])):
            reply = live.http.post(f"{session.tools_url}/{TOOL}", content=content)
            assert (reply.status_code, reply.json()["error"]["code"]) == (413, "too_large")
        assert [call["outcome"] for call in session.calls()] == ["too_large"] * 2

    def test_a_tools_name_arrives_as_it_was_sent(self, live):
        session, names = live.session(), ["a b?c", "100%", "é", "x" * 200]
        assert [session.call(name).outcome for name in names] == ["unknown_tool"] * len(names)
        assert [call["tool"] for call in session.calls()] == names

    def test_the_log_has_routes_and_no_token_or_key(self, live):
        session = live.session()
        token = session.tools_url.split("/")[-2]
        for path in (f"/{token}", f"/v1/runs/{KEY}?key={KEY}", f"/s/{token}", f"/s/{token}/tools/%00"):
            live.http.get(path, headers={"Referer": session.mcp_url})
        live.http.post(session.mcp_url)
        wait_until(lambda: "POST /s/-/mcp" in live.log())
        assert not re.search(f"oas_|{token[4:]}|{KEY}", live.log())


def test_a_post_that_arrived_is_never_sent_again_and_its_token_is_not_logged(nginx):
    arrived = []
    with stand_in("127.0.0.2", arrived), stand_in("127.0.0.3", arrived):
        nginx.replicas += ["127.0.0.2", "127.0.0.3"]
        reply = post(nginx, "/s/oas_secret/tools/crash")
    assert (reply.status_code, reply.json()["error"]["code"], arrived) == (502, "bad_gateway", [b"{}"])
    wait_until(lambda: "POST /s/-/tools 502" in nginx.log())
    assert "oas_secret" not in nginx.log()


def test_replicas_may_come_and_go(nginx):
    assert post(nginx).status_code == 502  # nginx has started before any replica.
    arrived = []
    with stand_in("127.0.0.2", arrived):
        nginx.replicas.append("127.0.0.2")
        wait_until(lambda: post(nginx).text == "127.0.0.2")
        with stand_in("127.0.0.3", arrived):
            nginx.replicas.append("127.0.0.3")
            wait_until(lambda: post(nginx).text == "127.0.0.3")
        arrived.clear()
        assert [post(nginx).text for _ in range(20)] == ["127.0.0.2"] * 20  # The dead one is still listed.
        assert arrived == [b"{}"] * 20
