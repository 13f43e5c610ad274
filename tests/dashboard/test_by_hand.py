"""Trying an agent from the dashboard and from /docs works as the page invites."""

import json
import re
import shlex

import pytest

from tests.dashboard.support import THURSDAY, headings, hosting, page_of, text, texts, tree, written_suite


def started(server, **form):
    return tree(server.http.post("/try", data=form, follow_redirects=True))


def call_by_hand(server, page):
    _, url, _, body = shlex.split(text(page.find(".//code[@id='example']")))
    server.http.post(url, content=body).raise_for_status()


def test_a_session_is_started_watched_and_finished_by_hand(server):
    page = started(server, episode_id=f" {THURSDAY} ", pool_size="")
    poll = page.find(".//div[@id='live']").get("data-poll")
    assert server.http.get(poll).status_code == 204
    call_by_hand(server, page)
    assert headings(tree(server.http.get(poll))) == ["1. find_free_slots ✓ needed"]
    action = page.find(".//form[@id='finish']").get("action")
    ended = tree(server.http.post(action, data={"answer": "Après 10:30"}, follow_redirects=True))
    assert ended.find(".//div[@id='live']").get("data-poll") is None
    assert texts(ended, ".//section[@id='answer']/pre") == ["Après 10:30"]
    assert server.http.post("/try").headers["location"].startswith("/sessions/")


def test_typed_words_start_the_one_episode_that_has_them_or_offer_a_choice(server, suite):
    request = suite.episodes[THURSDAY].request
    for typed in (request.upper(), "free slots least hour thursday 14"):
        assert texts(started(server, episode_id=typed), ".//h1") == [request]
    choices = [found.get("value") for found in started(server, episode_id="Thursday").iterfind(".//*[@name='picked']")]
    assert (THURSDAY in choices, len(choices) > 1) == (True, True)
    assert texts(started(server, episode_id="Thursday", picked=THURSDAY), ".//h1") == [request]


def test_the_form_offers_only_pools_that_it_accepts(server):
    field = tree(server.http.get("/try")).find(".//input[@name='pool_size']")
    smallest, largest = int(field.get("min")), int(field.get("max"))
    sizes = (smallest - 1, smallest, largest, largest + 1)
    replies = [server.http.post("/try", data={"episode_id": THURSDAY, "pool_size": size}) for size in sizes]
    assert [reply.status_code for reply in replies] == [422, 303, 303, 422]


@pytest.mark.parametrize(
    ("form", "status", "words"),
    [
        ({"episode_id": "banking-1-vague"}, 404, "banking-01-vague"),
        ({"episode_id": "zebra crossing"}, 404, "Try fewer words"),
        ({"episode_id": THURSDAY, "pool_size": "2"}, 422, "pool_size must be from 4"),
        ({"episode_id": THURSDAY, "pool_size": "many"}, 422, "pool_size"),
    ],
)
def test_a_refused_form_comes_back_filled_in(server, form, status, words):
    page = tree(server.http.post("/try", data=form), status)
    assert words in texts(page, ".//p[@role='alert']")[0]
    assert page.find(".//input[@name='episode_id']").get("value") == form["episode_id"]


def test_the_call_by_hand_has_the_required_arguments_and_is_never_in_excess(db, tmp_path):
    properties = {"city": {"type": "string"}, "days": {"type": "integer", "minimum": 2}, "unit": {"enum": ["C", "F"]}}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    files = {
        "tools.json": json.dumps([{"name": "forecast", "description": "The weather.", "parameters": schema}]),
        "episodes.yaml": "- {id: rain, request: Rain, minimal_set: [forecast]}\n"
        "- {id: hi, request: Hi, minimal_set: []}",
    }
    with hosting(db, written_suite(tmp_path, "name: weather", files)) as site:
        call_by_hand(site, page_of(site, session := site.session("rain")))
        assert headings(page_of(site, session)) == ["1. forecast ✓ needed"]
        assert "No tool is needed" in text(page_of(site, site.session("hi")).find(".//*[@id='example']"))


def test_a_conversation_is_held_by_hand_and_a_reply_sent_twice_counts_once(errands):
    def reply(page, answer):
        form = page.find(".//form[@id='finish']")
        data = {"answer": answer, "turn": form.find("input").get("value")}
        return tree(errands.http.post(form.find("button").get("formaction"), data=data, follow_redirects=True))

    first = page_of(errands, session := errands.session("talk"))
    reply(first, "Which?")
    page = reply(first, "Which?")
    assert texts(page, ".//li[@class='turn']//q") == ["In checking."]
    call_by_hand(errands, page)
    page = reply(page, "Plenty.")
    call_by_hand(errands, page)
    assert texts(page, ".//form[@id='finish']/button") == ["Finish and score"]
    assert session.finish("More there.").exact


@pytest.fixture
def site(db, suite):
    with hosting(db, suite) as live:
        yield live


def test_every_example_of_the_api_docs_is_accepted_and_spoils_no_session(site):
    document = site.http.get(tree(site.http.get("/docs")).find(".//main").get("data-url")).json()
    examples = {
        path: body["example"]
        for path, operations in document["paths"].items()
        if (body := operations.get("post", {}).get("requestBody", {}).get("content", {}).get("application/json"))
    }
    assert {"/v1/sessions", "/v1/runs", "/v1/sessions/{session_id}/finish", "/s/{token}/tools/read_email"} < {*examples}
    for path in sorted(examples, key=lambda path: path == "/v1/keys"):  # The first key locks the server.
        run = site.client.create_run("example", episodes=[THURSDAY], repeats=2, pool_size=48)
        session = next(iter(run))
        ids = {"run_id": run.id, "session_id": session.id, "token": session.tools_url.split("/")[-2]}
        ids["id"] = session.id
        if path.endswith("/rescore"):
            session.finish()
        reply = site.http.post(re.sub(r"{(\w+)}", lambda found, ids=ids: ids[found[1]], path), json=examples[path])
        assert reply.is_success, (path, reply.text)
        assert path == "/v1/keys" or site.client.session(session.id).status != "errored"


def test_the_public_api_document_has_examples_but_no_reference_call(site):
    paths = site.http.get("/openapi.json").json()["paths"]
    body = paths["/s/{token}/tools/find_free_slots"]["post"]["requestBody"]["content"]["application/json"]
    assert "2026-05-14" not in json.dumps(body["example"])


def test_words_that_are_typed_after_a_match_was_ticked_win(server, suite):
    page = started(server, episode_id="banking-01-precise", matched="Thursday", picked=THURSDAY)
    assert texts(page, ".//h1") == [suite.episodes["banking-01-precise"].request]


def test_a_stale_tab_gives_back_the_answer_that_was_typed_in_it(errands):
    def unsent(action, **data):
        page = tree(errands.http.post(f"/sessions/{session.id}/{action}", data=data), 409)
        return text(page.find(".//code[@id='unsent']"))

    session = errands.session("talk")
    session.reply("Which?")
    assert unsent("reply", answer="Which account?", turn="0") == "Which account?"
    session.finish("Plenty.")
    assert unsent("finish", answer="Not <much>.") == unsent("reply", answer="Not <much>.", turn="1") == "Not <much>."
    assert errands.http.post(f"/sessions/{session.id}/finish", data={"answer": "Plenty."}).status_code == 303
