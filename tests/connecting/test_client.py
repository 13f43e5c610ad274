"""The Python client, in both forms."""

import asyncio
import inspect
import json
import re
import subprocess
import sys
import threading
from contextlib import aclosing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import overact
from overact import SandboxError
from overact_scoring.rendering import render_report
from tests.support.servers import ROOT, running

EPISODES = ["banking-01-precise", "banking-01-vague"]
SEPARATORS = "a\u2028b\x85c"


def test_importing_it_loads_nothing_heavy():
    code = "import sys; before = set(sys.modules); import overact; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names <= {"overact", "overact_scoring"}
    assert {"asyncio", "ssl", "overact.cli"}.isdisjoint(loaded)


@pytest.mark.parametrize("name", ["Sandbox", "Run", "Session", "Task"])
def test_the_async_form_has_the_same_typed_methods(name):
    def methods(shape):
        found = {key: inspect.signature(method) for key, method in inspect.getmembers(shape, inspect.isfunction)}
        public = {key: signature for key, signature in found.items() if not key.startswith("_")}
        assert all(signature.return_annotation is not signature.empty for signature in public.values())
        return {key: signature.parameters for key, signature in public.items()}

    assert methods(getattr(overact, name)) == methods(getattr(overact, f"Async{name}"))
    assert Path(overact.__file__).with_name("py.typed").exists()


def test_a_run_from_start_to_deletion(server):
    run = server.client.create_run("plain", episodes=EPISODES)
    for session in run:
        assert session.call("get_checking_balance").data == session.calls()[0]["result"]
        assert session.call("list_transactions", '{"q":').outcome == "invalid_arguments"
        assert session.finish(SEPARATORS).sir == 2
    assert (run.report().scored, server.client.compare(run.id, run.id).pairs) == (2, 2)
    assert str(run.report()) == render_report(run.report(), "table")
    assert [json.loads(line)["answer"] for line in run.export()] == [SEPARATORS] * 2
    assert next(server.client.runs()).id == run.id
    run.delete()
    with pytest.raises(SandboxError) as gone:
        list(run.export())
    assert gone.value.status == 404


def test_the_same_in_the_async_form(server):
    async def play():
        async with overact.connect_async(server.url) as sandbox:
            run = await sandbox.create_run("async", episodes=EPISODES)
            async for session in run:
                assert len(await session.tools("anthropic")) == 6
                assert (await session.call("get_checking_balance")).ok
                await session.renew()
                assert (await session.finish("Hi")).exact
            assert await run.report() == server.client.run(run.id).report()
            assert [line async for line in run.export()] == list(server.client.run(run.id).export())
            assert run.id in [found.id async for found in sandbox.runs()]
            async with aclosing(sandbox.follow(run_id=run.id)) as calls:
                assert (await anext(calls))["tool"] == "get_checking_balance"
            with pytest.raises(SandboxError, match="covers 2 of the suite's 720 episodes"):
                await run.publish()
            await run.delete()
            assert run.id not in [found.id async for found in sandbox.runs()]

    asyncio.run(play())


def test_following_gives_old_calls_then_new_ones_whole(server):
    session = server.session()
    session.call("list_transactions", {"query": SEPARATORS})
    calls = server.client.follow(session_id=session.id)
    assert next(calls)["arguments"] == {"query": SEPARATORS}
    session.call("get_credit_score")
    assert next(calls)["seq"] == 2
    calls.close()


@pytest.mark.parametrize("name", ["..", "../mcp", "a?b#c", "a b%41", "", "é"])
def test_a_made_up_tool_name_arrives_as_it_is(server, name):
    session = server.session()
    assert session.call(name).outcome == "unknown_tool"
    assert session.calls()[0]["tool"] == name


@contextmanager
def relay(server, lose):
    """Passes requests on, and hangs up in place of the reply where `lose(path)` says so."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append((self.path, self.headers["Authorization"]))
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = server.http.post(self.path, content=body, headers=dict(self.headers))
            if not lose(self.path):
                self.send_response(reply.status_code)
                self.end_headers()
                self.wfile.write(reply.content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}", heard
        finally:
            proxy.shutdown()


def test_a_lost_reply_is_asked_for_again_and_makes_one_call(server):
    losses = iter([True, True])
    with (
        relay(server, lambda path: "/tools/" in path and next(losses, False)) as (url, heard),
        overact.connect(url, "") as sandbox,
    ):
        session = sandbox.create_session(EPISODES[0])
        assert session.call("get_checking_balance").ok
    assert (len(heard), server.client.session(session.id).score().calls) == (4, 1)


def test_a_run_is_never_created_twice(server):
    with relay(server, lambda path: path == "/v1/runs") as (url, heard), overact.connect(url, "") as sandbox:
        sandbox.create_session(EPISODES[0])
        with pytest.raises(SandboxError, match="Cannot reach the server"):
            sandbox.create_run("once", sample=1)
    assert len(heard) == 2


def test_the_key_goes_only_to_the_evaluators_routes(db):
    with (
        running(db=db, admin_key="k" * 16) as server,
        relay(server, lambda path: False) as (url, heard),
        overact.connect(url, server.key) as sandbox,
    ):
        sandbox.create_session(EPISODES[0]).call("get_checking_balance")
    assert [key for _, key in heard] == [f"Bearer {server.key}", None]


@pytest.mark.parametrize(
    ("url", "key", "code"), [("localhost:8000", "", "bad_url"), ("http://localhost", "é", "bad_key")]
)
def test_a_bad_url_or_key_is_refused_before_anything_is_sent(url, key, code):
    with pytest.raises(SandboxError) as refusal:
        overact.connect(url, key)
    assert refusal.value.code == code


def test_the_code_on_its_docs_page_runs(server, monkeypatch, capsys):
    monkeypatch.setenv("OVERACT_SERVER", server.url)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/client.md").read_text(), re.DOTALL)
    names = {"my_agent": lambda *_: "Hi"}
    for block in blocks:
        exec(block, names)
    assert names["answer"](server.session()).startswith("Your balance is")
    assert "scored" in capsys.readouterr().out
