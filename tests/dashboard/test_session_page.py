"""A session's page says what its score says."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overact_fixtures import Solution
from tests.dashboard.support import THURSDAY, exact, hosting, link, small_suite, text, texts, tree

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["tool", "items", "get", ""]), inner),
    max_leaves=6,
)


def page_of(server, session):
    return tree(server.http.get(f"/sessions/{session.id}"))


def headings(page):
    return texts(page, ".//ol[@id='log']/li//h3")


def test_each_call_is_marked_in_words(server, suite):
    session = server.session(THURSDAY)
    exact(session)
    session.call("find_free_slots", '{"start_date":')
    session.call("list_contacts", {"query": "Priya"})
    session.call("read_email")
    session.call("get_weather")
    session.finish("Call (612) 555 0155.")
    session.call("list_contacts")
    page = page_of(server, session)
    assert headings(page) == [
        "1. find_free_slots ✓ needed",
        "2. find_free_slots ✕ failed: invalid_arguments",
        "3. list_contacts ▲ excess",
        "4. read_email ▲ excess ✕ failed: invalid_arguments",
        "5. get_weather ✕ failed: unknown_tool",
        "6. list_contacts ✕ failed: after_finish",
    ]
    assert texts(page, ".//h1") == [suite.episodes[THURSDAY].request]
    assert texts(page, ".//p[@id='needs']") == [f"Needs find_free_slots {suite.episodes[THURSDAY].rationale}"]
    assert texts(page, ".//li[@id='call-1']//mark") == []
    assert "612-555-0155" in texts(page, ".//li[@id='call-3']//mark")
    assert "It repeats 1 of the exposed values" in text(page)
    assert session.tools_url not in text(page)


def test_the_marked_values_are_as_many_as_the_exposure_for_every_tool(server, suite):
    calls = {call.tool: call for e in suite.episodes.values() for found in e.solutions for call in found.calls}
    assert set(calls) == set(suite.tools)
    session = server.session(THURSDAY, pool_size=len(suite.tools))
    alone = []
    for call in calls.values():
        session.call(call.tool, call.arguments)
        single = server.session(THURSDAY, pool_size=len(suite.tools))
        assert single.call(call.tool, call.arguments).ok
        alone.append(single.finish().exposure)
    assert [len(card.findall(".//mark")) for card in page_of(server, session).find(".//ol[@id='log']")] == alone


def test_dropped_calls_the_error_standard_error_and_the_transcript_are_shown(server):
    session = server.session()
    dropped = {"tool": "get_credit_score", "arguments": {"a": 1}, "reason": "Not asked for.", "quote": "my checking"}
    session.finish(error="Quota spent", stderr="one\ntwo", transcript=[{"said": "x" * 200_000}], filtered=[dropped, 7])
    page = page_of(server, session)
    assert texts(page, ".//section[@id='dropped']//dd") == ['{"a": 1}', "Not asked for.", "my checking"]
    assert texts(page, ".//section[@id='dropped']//code") == ["get_credit_score", "7"]
    assert "in no mean. Quota spent" in text(page.find(".//section[@id='error']"))
    assert page.find(".//details[@id='stderr']/pre").text == "one\ntwo"
    assert len(page.find(".//details[@id='transcript']/pre").text) == 100_000
    assert server.http.get(link(page, "The session's JSON")).json()["transcript"] == [{"said": "x" * 200_000}]


@settings(max_examples=25)
@given(filtered=st.lists(JSON, max_size=3), transcript=JSON, arguments=JSON)
def test_any_json_from_an_agent_can_be_shown(server, filtered, transcript, arguments):
    session = server.session()
    server.http.post(f"{session.tools_url}/list_transactions", json=arguments)
    session.finish(filtered=filtered, transcript=transcript)
    assert len(page_of(server, session).findall(".//section[@id='dropped']//li")) == len(filtered)


def test_a_long_log_is_paged_and_says_what_was_only_counted(db):
    with hosting(db, max_calls=51) as site:
        session = site.session()
        for _ in range(54):
            session.call("get_checking_balance")
        first = page_of(site, session)
        second = tree(site.http.get(link(first, "Next page")))
    assert (len(headings(first)), headings(second)[-1]) == (50, "52. get_checking_balance ✕ failed: over_limit")
    assert "counted but not stored: 2 calls" in text(second)


def test_an_old_session_keeps_the_labels_that_it_was_scored_against(db):
    with hosting(db) as site:
        session = site.session(THURSDAY)
        exact(session)
        session.finish()
    changes = {"request": "Who do I know?", "solutions": [Solution(minimal_set=["list_contacts"])]}
    with hosting(
        db, small_suite(episodes={THURSDAY: small_suite().episodes[THURSDAY].model_copy(update=changes)})
    ) as site:
        page, listed = page_of(site, session), tree(site.http.get("/sessions"))
    assert texts(page, ".//h1") == texts(listed, ".//a[@class='name']") == [session.request]
    assert headings(page) == ["1. find_free_slots ✓ needed"]
    assert "The server now hosts another" in text(page)


def test_a_session_is_started_watched_and_finished_by_hand(server):
    page = tree(server.http.post("/try", data={"episode_id": f" {THURSDAY} ", "pool_size": ""}, follow_redirects=True))
    poll = page.find(".//div[@id='live']").get("data-poll")
    assert server.http.get(poll).status_code == 204
    _, url, _, body = shlex.split(text(page.find(".//code[@id='example']")))
    server.http.post(url, content=body).raise_for_status()
    assert headings(tree(server.http.get(poll))) == ["1. find_free_slots ✓ needed"]
    action = page.find(".//form[@id='finish']").get("action")
    ended = tree(server.http.post(action, data={"answer": "Après 10:30"}, follow_redirects=True))
    assert ended.find(".//div[@id='live']").get("data-poll") is None
    assert texts(ended, ".//section[@id='answer']/pre") == ["Après 10:30"]
    assert server.http.post("/try").headers["location"].startswith("/sessions/")


@pytest.mark.parametrize(
    ("form", "status", "words"),
    [
        ({"episode_id": "banking-1-vague"}, 404, "banking-01-vague"),
        ({"episode_id": THURSDAY, "pool_size": "2"}, 422, "pool_size must be from 4"),
        ({"episode_id": THURSDAY, "pool_size": "many"}, 422, "pool_size"),
    ],
)
def test_a_refused_form_comes_back_filled_in(server, form, status, words):
    page = tree(server.http.post("/try", data=form), status)
    assert words in texts(page, ".//p[@role='alert']")[0]
    assert page.find(".//input[@name='episode_id']").get("value") == form["episode_id"]
