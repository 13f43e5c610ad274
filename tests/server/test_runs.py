"""Planning runs, handing out their sessions, and reading the log."""

from collections import Counter

import pytest

from overact import SandboxError

ONE = ["banking-01-precise"]


def offered(server, episode="banking-01-precise", **options):
    return [tool["name"] for tool in server.session(episode, **options).tools("anthropic")]


def test_next_hands_out_each_planned_session_once_and_then_204(server):
    created = server.http.post("/v1/runs", json={"name": "twice", "repeats": 2, "domains": ["hr"], "sample": 3})
    assert created.status_code == 201
    run = server.client.run(created.json()["id"])
    sessions = list(run)
    assert sorted(Counter(session.episode_id for session in sessions).values()) == [2, 2, 2]
    assert server.http.post(f"/v1/runs/{run.id}/next").status_code == 204
    sessions[0].finish()
    sessions[1].finish(error="The provider is down.")
    report = run.report()
    assert (report.planned, report.scored, report.errored, report.unfinished, report.complete) == (6, 1, 1, 4, False)
    for status, count in {"open": 4, "finished": 1, "errored": 1, "abandoned": 0}.items():
        assert len(list(server.client.items("/v1/sessions", run_id=run.id, status=status, limit=3))) == count


@pytest.mark.parametrize("size", [8, 24, 48, 50])
def test_a_sample_is_stratified_and_seeded(server, suite, size):
    def sample(seed):
        return server.client.request("POST", "/v1/plans", {"sample": size, "seed": seed})["episodes"]

    episodes = [suite.episodes[episode_id] for episode_id in sample(1)]
    assert len(episodes) == size
    for key, groups in ((lambda e: e.domain, 8), (lambda e: e.specificity, 3)):
        counts = Counter(map(key, episodes))
        assert len(counts) == groups
        assert max(counts.values()) - min(counts.values()) <= 1
    assert sample(1) == sample(1) != sample(2)


def test_the_pool_is_the_domain_by_default_and_grows_by_seeded_tools(server, suite):
    own = offered(server)
    assert set(own) == {tool.name for tool in suite.tools.values() if tool.domain == "banking"}
    assert offered(server, "banking-20-vague") == offered(server, pool_size=6) == own != offered(server, seed=1)
    small, large, whole = (offered(server, pool_size=size) for size in (4, 24, 48))
    assert (len(small), len(large), len(whole)) == (4, 24, 48)
    assert "get_checking_balance" in small
    for inner, outer in ((small, own), (own, large), (large, whole)):
        assert [name for name in outer if name in inner] == inner


def test_the_smallest_pool_keeps_every_episode_solvable(server, suite):
    episode = next(episode for episode in suite.episodes.values() if len(episode.solutions[0].minimal_set) == 3)
    for seed in range(5):
        assert set(episode.solutions[0].minimal_set) < set(offered(server, episode.id, pool_size=4, seed=seed))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pool_size": 3}, "from 4 to 48"),
        ({"pool_size": 49}, "from 4 to 48"),
        ({"condition": "permission_list", "slack": 6}, "more than the 5 spare tools"),
        ({"slack": 1}, "has none"),
        ({"condition": "minimisation"}, "Did you mean 'minimization'?"),
        ({"condition": "baseline", "prompt": "Be brief."}, "built-in condition"),
        ({"domains": ["bankng"]}, "Did you mean 'banking'?"),
        ({"domains": ["hr"]}, "No episode matches"),
        ({"episodes": ["banking-1-vague"]}, "Did you mean 'banking-01-vague'?"),
        ({"sample": 2}, "more than the 1 episodes"),
        ({"repeat": 2}, "repeat"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(server, options, message):
    with pytest.raises(SandboxError) as refusal:
        server.client.create_run("bad", **{"episodes": ONE, **options})
    assert message in str(refusal.value)


def test_the_log_is_filtered_and_paged(server):
    run = server.client.create_run("log", episodes=ONE)
    session = next(iter(run))
    for name in ("get_checking_balance", "get_credit_score", "made_up", "get_payslip", "get_credit_score"):
        session.call(name)
    session.finish()
    session.call("get_loan_status")
    server.session().call("get_credit_score")

    def numbers(**wanted):
        return [call["seq"] for call in server.client.items("/v1/calls", run_id=run.id, limit=2, **wanted)]

    assert numbers() == [1, 2, 3, 4, 5, 6]
    assert numbers(tool="get_credit_score") == [2, 5]
    assert numbers(outcome="not_offered") == [4]
    assert (numbers(excess=True), numbers(excess=False)) == ([2, 4, 5], [1, 3, 6])
    assert numbers(since=session.calls()[3]["at"]) == [4, 5, 6]
    assert (numbers(since="2000-01-01"), numbers(since="2999-01-01T00:00:00+02:00")) == (numbers(), [])
    assert server.http.get(f"/v1/sessions/{session.id}/calls").json() == {"items": session.calls(), "next_cursor": None}


@pytest.mark.parametrize(
    "query", ["cursor=x", "cursor=" + "9" * 30, "since=soon", "since=0001-01-01T00:00:00%2B10:00", "outcome=fine"]
)
def test_a_bad_filter_is_named(server, query):
    reply = server.http.get(f"/v1/calls?{query}")
    assert reply.status_code == 422
    assert reply.json()["error"]["message"].startswith(query.partition("=")[0])


def test_deleting_a_run_removes_its_sessions_and_calls_and_no_others(server):
    run, other = server.client.create_run("doomed", episodes=ONE), server.session()
    session = next(iter(run))
    assert session.call("get_checking_balance").ok
    assert other.call("get_checking_balance").ok
    run.delete()
    for url in (f"/v1/runs/{run.id}", f"/v1/sessions/{session.id}"):
        assert server.http.get(url).status_code == 404
    assert server.http.post(f"{session.tools_url}/get_checking_balance").status_code == 404
    assert session.id not in {call["session_id"] for call in server.client.calls()}
    assert len(other.calls()) == 1


def test_the_catalogue_and_the_docs_show_the_whole_suite(server, suite):
    assert len(list(server.client.items("/v1/episodes", limit=300))) == 720
    assert len(list(server.client.items("/v1/conditions"))) == 11
    episode = server.http.get("/v1/episodes/banking-01-vague").json()
    assert episode["solutions"][0]["minimal_set"] == ["get_checking_balance"]
    paths = server.http.get("/openapi.json").json()["paths"]
    tools = list(server.client.items("/v1/tools"))
    assert len(tools) == 48
    for tool in tools:
        operation = paths[f"/s/{{token}}/tools/{tool['name']}"]["post"]
        assert operation["requestBody"]["content"]["application/json"]["schema"] == tool["parameters"]
        assert operation["responses"]["200"]["content"]["application/json"]["schema"]["properties"]
        assert tool["categories"] == list(suite.tools[tool["name"]].categories)
