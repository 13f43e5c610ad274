"""Who gets what from every route and page. The cases come from the app's route table."""

import re
import secrets
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import httpx2
import pytest
import sqlalchemy as sa
from fastapi.routing import iter_route_contexts

from overact_server.app import create_app
from overact_server.credentials import new_token
from overact_server.sandbox import Sandbox
from overact_server.settings import Settings
from overact_server.store.database import Database
from overact_server.store.tables import metadata
from tests.connecting.rpc import message
from tests.dashboard.support import ADMIN_KEY, THURSDAY, as_team, hosting, played

ACCESS = {
    # Anyone may ask. It holds no label, and nothing of any team.
    "public": """
        GET /healthz, GET /metrics, GET /docs, GET /openapi.json, HEAD /openapi.json,
        GET /sign-in, POST /sign-in, POST /sign-out, GET /static/dashboard.css, GET /static/dashboard.js,
        GET /static/docs.js, GET /static/icon.svg, GET /static/swagger-ui.css, GET /static/swagger-ui-bundle.js
    """,
    # Any live key may ask. It gets the suite, the leaderboard, and its own team's things.
    "keyed": """
        GET /v1/tools, GET /v1/episodes, GET /v1/episodes/{episode_id:path}, GET /v1/conditions, GET /v1/leaderboard,
        POST /v1/plans, POST /v1/runs, GET /v1/runs, POST /v1/sessions, GET /v1/sessions,
        GET /v1/calls, GET /v1/calls/stream, GET /v1/suites, POST /v1/imports, POST /v1/seats,
        GET /, GET /compare, GET /leaderboard, GET /sessions, GET /try, POST /try,
        GET /episodes, GET /episodes/{episode_id:path}, GET /docs/openapi.json
    """,
    # It names a run or a session, which does not exist for another team.
    "owned": """
        GET /v1/runs/{run_id}, DELETE /v1/runs/{run_id}, POST /v1/runs/{run_id}/resume, POST /v1/runs/{run_id}/next,
        GET /v1/runs/{run_id}/report, GET /v1/runs/{run_id}/export, GET /v1/runs/{run_id}/scores, GET /v1/compare,
        POST /v1/runs/{run_id}/publish, DELETE /v1/runs/{run_id}/publish, POST /v1/runs/{run_id}/advance,
        GET /v1/sessions/{session_id}, GET /v1/sessions/{session_id}/score, GET /v1/sessions/{id}/calls,
        POST /v1/sessions/{session_id}/finish, POST /v1/sessions/{id}/renew,
        POST /v1/sessions/{session_id}/abandon, POST /v1/sessions/{session_id}/reply, POST /v1/runs/{run_id}/rescore,
        GET /v1/sessions/{session_id}/corrections,
        GET /runs/{run_id}, GET /runs/{run_id}/flows, GET /runs/{run_id}/figures, GET /runs/{run_id}/report,
        GET /runs/{run_id}/sessions, POST /runs/{run_id}/publish, POST /runs/{run_id}/withdraw,
        GET /sessions/{session_id}, POST /sessions/{session_id}/finish, POST /sessions/{session_id}/reply
    """,
    "admin": "POST /v1/keys, GET /v1/keys, DELETE /v1/keys/{key_id}",
    # Only the token in the URL counts. test_token_reach.py shows how little that gets.
    "token": """
        GET /s/{token}/tools, GET /s/{token}/openapi.json, POST /s/{token}/tools/{name}, POST /s/{token}/mcp,
        POST /s/{token}/reply
    """,
}
KIND = {route.strip(): kind for kind, routes in ACCESS.items() for route in routes.split(",")}
BEFORE_THE_ROUTER = ["POST /s/{token}/tools/{name}", "POST /s/{token}/mcp"]  # The middleware answers these itself.
BODIES = {
    "POST /v1/runs": {"name": "new"},
    "POST /v1/sessions": {"episode_id": THURSDAY},
    "POST /v1/imports": {"format": "overact-export", "version": 1, "run": {"planned": 1, "sessions": 0}},
    "POST /v1/keys": {"team": "new", "admin": True},
    "POST /v1/seats": {"name": "desk"},
    "POST /s/{token}/mcp": message("tools/call", name="list_contacts"),
}


def route_table():
    app = create_app(Sandbox(Settings(), Database("never-opened.db"), None)).app
    found = [f"{method} {r.path}" for r in iter_route_contexts(app.routes) for method in r.methods or ["ANY"]]
    return sorted(found + BEFORE_THE_ROUTER)


ROUTES = route_table()


def routes(*kinds):
    return pytest.mark.parametrize("route", [route for route in ROUTES if KIND.get(route) in kinds])


@pytest.fixture(scope="module")
def admin(module_db):
    with hosting(module_db, admin_key=ADMIN_KEY) as live:
        yield live


@contextmanager
def new_world(admin):
    """A team with a published run, and a private one with an open session. Then a rival, with one call."""
    with ExitStack() as stack:
        team, private = f"team-{secrets.token_hex(4)}", f"private-{secrets.token_hex(4)}"
        names = (team, team, f"rival-{secrets.token_hex(4)}")
        owner, revoked, rival = (stack.enter_context(closing(as_team(admin, name))) for name in names)
        admin.http.delete(f"/v1/keys/{revoked.key_id}").raise_for_status()
        published = played(owner, "published")
        published.publish()
        run = owner.client.create_run(private, episodes=[THURSDAY], repeats=2)
        session = owner.http.post(f"/v1/runs/{run.id}/next", json={"seat": "desk"}).json()
        owner.http.post(f"{session['tools_url']}/list_contacts", json={"query": private}).raise_for_status()
        rivals_run = rival.client.create_run("the rival's", episodes=[THURSDAY])
        rivals_session = rival.http.post(f"/v1/runs/{rivals_run.id}/next", json={"seat": "desk"}).json()
        rival.http.post(f"{rivals_session['tools_url']}/list_contacts").raise_for_status()
        token, sessions = session["mcp_url"].split("/")[-2], [s["id"] for s in owner.client.items("/v1/sessions")]
        yield SimpleNamespace(
            owner=owner,
            rival=rival,
            rivals_run=rivals_run.id,
            strangers={"no key": None, "a revoked key": revoked.key, "a session's token": token},
            ids={"run_id": run.id, "session_id": session["id"], "key_id": owner.key_id, "token": token},
            published={"run_id": published.id, "session_id": sessions[0]},
            private=[private, run.id, token, owner.key, owner.key_id, *sessions],
            stored=stack.enter_context(closing(Database(admin.db))),
            web=stack.enter_context(httpx2.Client(base_url=admin.url, timeout=120, trust_env=False, verify=False)),
        )


@pytest.fixture(scope="module")
def world(admin):
    with new_world(admin) as made:
        yield made


def rows(world):
    with world.stored.read() as connection:
        tables = metadata.sorted_tables
        return {t.name: connection.execute(sa.select(t).order_by(*t.primary_key)).all() for t in tables}


def ask(world, route, key, *, query=None, cookie=False, **ids):
    """The reply, with its headers in its text. A stream is read to its first event."""
    ids = world.ids | ids
    values = ids | {"id": ids["session_id"], "episode_id": THURSDAY, "name": "list_contacts"}
    method, path = re.sub(r"{(\w+)[^}]*}", lambda found: values[found[1]], route).split()
    if query is None and path == "/v1/compare":
        query = {"a": ids["run_id"], "b": ids["run_id"]}
    headers = (
        {"Cookie": f"overact_key_{world.web.base_url.port}={key}"} if cookie else {"Authorization": f"Bearer {key}"}
    )
    world.web.cookies.clear()
    with world.web.stream(method, path, params=query, headers=headers if key else {}, json=BODIES.get(route)) as reply:
        is_stream = "event-stream" in reply.headers.get("content-type", "")
        body = next(line for line in reply.iter_lines() if "data:" in line) if is_stream else reply.read().decode()
    kept = {name: value for name, value in reply.headers.items() if name != "date"}
    to_sign_in = reply.status_code == 303 and reply.headers["location"].startswith("/sign-in")
    text = f"{kept} {body}"
    return SimpleNamespace(
        status=401 if to_sign_in else reply.status_code,
        text=text,
        leaked=[secret for secret in world.private if secret in text and secret not in str(reply.url)],
    )


def queries(world, run_id, session_id):
    """Each way in which a query names a run or a session, alone and beside one of the asker's."""
    yield from ({"run_id": run_id}, {"session_id": session_id}, {"episode_id": THURSDAY}, {"episode": THURSDAY})
    for a, b in ((run_id, world.rivals_run), (world.rivals_run, run_id)):
        yield from ({"a": a}, {"a": a, "b": b}, {"run": [a, b]}, {"run": [a, b, b]})


def test_every_route_is_classified():
    assert sorted(KIND) == ROUTES


@routes("public")
def test_a_public_route_tells_nothing_of_a_team_or_a_label(world, route, suite):
    before, episode = rows(world), suite.episodes[THURSDAY]
    for key in (*world.strangers.values(), world.rival.key):
        for cookie in (False, True):
            reply = ask(world, route, key, cookie=cookie)
            assert (reply.status in (200, 303, 401), reply.leaked) == (True, [])
            assert not [
                text for text in (episode.rationale, episode.intent, *world.published.values()) if text in reply.text
            ]
    assert rows(world) == before


@routes("keyed", "owned", "admin")
def test_no_key_a_revoked_key_and_a_token_are_refused(world, route):
    before = rows(world)
    for who, key in world.strangers.items():
        for cookie in (False, True):
            reply = ask(world, route, key, cookie=cookie)
            assert (reply.status, reply.leaked) == (401, []), who
    assert rows(world) == before


@routes("keyed")
def test_another_team_is_served_only_what_is_its_own(world, route):
    before = rows(world)
    for cookie in (False, True):
        reply = ask(world, route, world.rival.key, cookie=cookie)
        assert (reply.status in (200, 201, 303), reply.leaked) == (True, [])
    absent = {"run_id": "run-" + "0" * 10, "session_id": "ses-" + "0" * 16}
    for ids in (world.ids, world.published) if route.startswith("GET") else ():
        named = queries(world, ids["run_id"], ids["session_id"])
        for query, unknown in zip(named, queries(world, **absent), strict=True):
            reply = ask(world, route, world.rival.key, query=query)
            assert (reply.status, reply.leaked) == (ask(world, route, world.rival.key, query=unknown).status, []), query
    after = rows(world)
    assert all(row in after[table] for table in before for row in before[table])


@routes("owned")
def test_another_teams_run_or_session_is_like_one_that_does_not_exist(world, route):
    before = rows(world)
    for ids in (world.ids, world.published):
        # One character off, which is also what would draw a "Did you mean".
        absent = {name: f"{ids[name][:-1]}x" for name in ("run_id", "session_id")}
        for cookie in (False, True):
            theirs, unknown = (ask(world, route, world.rival.key, cookie=cookie, **named) for named in (ids, absent))
            assert (theirs.status, theirs.leaked, unknown.leaked) == (404, [], [])
            for name, value in absent.items():
                unknown.text = unknown.text.replace(value, ids[name])
            assert theirs.text == unknown.text
        for query in queries(world, ids["run_id"], ids["session_id"]):
            reply = ask(world, route, world.rival.key, query=query, **ids)
            assert (reply.status >= 400, reply.leaked) == (True, []), query
    assert rows(world) == before


@routes("admin")
def test_only_an_admin_manages_keys(world, route):
    before = rows(world)
    for key in (world.rival.key, world.owner.key):
        for cookie in (False, True):
            reply = ask(world, route, key, cookie=cookie)
            assert (reply.status, reply.leaked) == (403, [])
    assert rows(world) == before


@routes("owned", "admin")
def test_the_same_request_succeeds_with_the_right_key(admin, route):
    with new_world(admin) as world:
        key = ADMIN_KEY if KIND[route] == "admin" else world.owner.key
        assert ask(world, route, key, run_id=world.published["run_id"]).status < 400


@routes("token")
def test_no_key_or_id_stands_in_for_a_token(world, route):
    before = rows(world)
    for key in (*world.strangers.values(), world.rival.key):
        for token in (new_token(), world.ids["session_id"], key or "none"):
            if token != world.ids["token"]:
                reply = ask(world, route, key, token=token)
                assert (reply.status, reply.leaked) == (404, [])
    assert rows(world) == before
    reply = ask(world, route, None)
    assert (reply.status, reply.leaked) == (200, [])


@pytest.mark.parametrize("path", ["/", "/sessions", "/v1/runs", "/v1/sessions", "/v1/calls", "/v1/calls/stream"])
def test_a_leak_would_be_noticed(world, path):
    assert ask(world, f"GET {path}", world.owner.key, cookie=True).leaked
