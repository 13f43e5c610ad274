"""Runs, comparisons, the leaderboard and episodes, as the server renders them."""

import json
from dataclasses import replace

import pytest

from overact_fixtures import Solution
from overact_scoring.rendering import render_report
from tests.dashboard.support import (
    ADMIN_KEY,
    MARKUP,
    THURSDAY,
    as_team,
    exact,
    hosting,
    idle,
    link,
    listed,
    nosy,
    played,
    small_suite,
    text,
    texts,
    tree,
)

PAGES = ["/", "/compare", "/leaderboard", "/sessions", "/episodes", "/try", "/docs"]


def crawl(site, prefix=""):
    """Follow every link from the first page but those that choose another suite, and return the pages by URL."""
    queue, pages, seen = [f"{prefix}/"], {}, set()
    while queue:
        if (url := queue.pop().partition("#")[0]) in seen or not url:
            continue
        seen.add(url)
        assert url.startswith(f"{prefix}/")
        response = site.http.get(url)
        assert response.status_code == 200, url
        if response.headers["content-type"].startswith("text/html") and "content-disposition" not in response.headers:
            assert (
                "default-src 'none'; script-src 'self'; style-src 'self'" in response.headers["content-security-policy"]
            )
            assert response.headers["referrer-policy"] == "same-origin"
            pages[url] = page = tree(response)
            choices = page.iterfind(".//nav[@aria-label='Suites']/a")
            seen |= {choice.get("href") for choice in choices if not choice.get("aria-current")}
            names = ("href", "src", "data-load", "data-url")
            queue += [found.get(name) for found in page.iter() for name in names if found.get(name)]
            assert all(form.get("action").startswith(f"{prefix}/") for form in page.iter("form"))
    return pages


def test_an_empty_server_says_what_to_do_next(site):
    pages = crawl(site)
    assert set(PAGES) <= set(pages)
    assert f"overact run --agent keyword --server {site.url}" in text(pages["/"])
    assert "No agent is ranked yet" in text(pages["/leaderboard"])
    assert "The built-in labels are public" in text(pages["/leaderboard"])
    assert "no runs to compare" in text(pages["/compare"])


def test_every_link_works_behind_a_prefix_whether_or_not_the_proxy_strips_it(db):
    with hosting(db, public_url="https://lab.example.com/eval/") as site:
        run = site.client.create_run("mine", episodes=[THURSDAY])
        session = next(iter(run))
        site.http.post(session.tools_url.removeprefix("https://lab.example.com") + "/list_contacts").raise_for_status()
        session.finish()
        pages = crawl(site, "/eval")
        assert {f"/eval/runs/{run.id}", f"/eval/sessions/{session.id}", "/eval/docs"} <= set(pages)
        assert link(tree(site.http.get("/")), "mine") == f"/eval/runs/{run.id}"
        started = site.http.post("/try", data={"episode_id": THURSDAY})
        assert started.headers["location"].startswith("/eval/sessions/")
        assert "https://lab.example.com/eval/s/" in site.http.get(started.headers["location"]).text


def test_users_text_stays_text_on_every_page(db):
    base = small_suite()
    episode = base.episodes[THURSDAY].model_copy(
        update={"id": f"a/b?#{MARKUP}", "request": MARKUP, "rationale": MARKUP, "domain": MARKUP, "intent": MARKUP}
    )
    with hosting(db, replace(base, name=MARKUP, episodes={episode.id: episode})) as site:
        run = site.client.create_run(MARKUP, condition=MARKUP, prompt=MARKUP, agent={"name": MARKUP})
        session = next(iter(run))
        session.call("find_free_slots", {MARKUP: MARKUP})
        session.call(MARKUP, MARKUP)
        session.finish(
            f"{MARKUP}\u202e\x1b",
            transcript=[MARKUP],
            stderr=MARKUP,
            usage={MARKUP: 1},
            flags={MARKUP: 1},
            filtered=[{"tool": MARKUP, MARKUP: MARKUP}, MARKUP],
        )
        run.publish()
        site.session(episode.id).finish(error=MARKUP)
        pages = crawl(site)
        extra = [
            ("/compare", {"a": run.id, "b": run.id}),
            ("/episodes", {"search": MARKUP}),
            ("/try", {"episode": MARKUP}),
        ]
        others = [tree(site.http.get(path, params=query)) for path, query in extra]
        others.append(tree(site.http.get("/compare", params={"a": MARKUP}), 404))
    for page in [*pages.values(), *others]:
        assert all(
            found.get("src", "").startswith("/static/") for found in page.iter() if found.tag in ("img", "script")
        )
        assert not any(name.startswith("on") for found in page.iter() for name in found.attrib)
    assert texts(pages[f"/runs/{run.id}"], ".//h1") == [MARKUP]
    assert texts(pages[f"/sessions/{session.id}"], ".//section[@id='answer']/pre") == [f"{MARKUP}\\u202e\\x1b"]


def test_a_runs_page_has_its_charts_its_downloads_and_its_sessions_with_excess(site):
    run = played(site, "mine", lambda session: (nosy if session.episode_id.endswith("vague") else exact)(session))
    page = tree(site.http.get(link(tree(site.http.get("/")), "mine")))
    for section in ("overall", "wording", "tools"):
        assert page.find(f".//section[@id='{section}']//svg") is not None
    for label, form in {"HTML": "html", "Markdown": "md", "CSV": "csv", "JSON": "json"}.items():
        download = site.http.get(link(page, label))
        assert download.text == render_report(run.report(), form) + "\n"
        assert download.headers["content-disposition"] == f'attachment; filename="{run.id}.{form}"'
    assert len([json.loads(line) for line in site.http.get(link(page, "Full export")).text.splitlines()]) == 6
    found = tree(site.http.get(link(page, "Sessions with excess")))
    assert texts(found, ".//li[@class='played']/div[1]/small") == ["banking-01-vague", "email_calendar-01-vague"]


def test_lists_come_in_pages_that_keep_their_filter(site):
    run = played(site, "long", lambda session: session.call("get_credit_score"), domains=["banking"], repeats=17)
    first = tree(site.http.get(f"/runs/{run.id}/sessions?show=excess"))
    assert "show=excess" in link(first, "Next page")
    second = tree(site.http.get(link(first, "Next page")))
    found = [[a.get("href") for a in page.iterfind(".//a[@class='name']")] for page in (first, second)]
    assert (len(found[0]), len(found[1]), len({*found[0], *found[1]})) == (50, 1, 51)
    for number in range(25):
        site.client.create_run(f"run {number}")
    older = tree(site.http.get(link(tree(site.http.get("/")), "Next page")))
    assert texts(older, ".//a[@class='name']") == ["long"]


def test_a_runs_figures_follow_each_session_that_ends(site):
    run = site.client.create_run("growing", domains=["banking"])
    assert "0 of 3 scored, not started" in site.http.get(f"/runs/{run.id}").text
    for session, agent, sir in zip(run, (exact, nosy), ("1.00", "1.50"), strict=False):
        agent(session)
        session.finish()
        assert texts(tree(site.http.get(f"/runs/{run.id}")), ".//dl[@class='headline']//strong")[0] == sir
    assert "2 of 3 scored, 1 in progress" in text(tree(site.http.get(f"/runs/{run.id}")))


@pytest.mark.parametrize(
    ("options", "mark"),
    [
        ({"agent": {"kind": "scripted", "name": "silent"}}, "scripted"),
        ({"agent": {"kind": "recorded", "name": "a model"}}, "recorded"),
        ({"condition": "permission_list"}, "uses the labels"),
    ],
)
def test_marks_follow_a_run_to_every_page(site, options, mark):
    run = played(site, "marked", idle, **options)
    run.publish()
    session = next(site.client.items("/v1/sessions"))["id"]
    paths = ["/", "/leaderboard", "/sessions", f"/runs/{run.id}", f"/runs/{run.id}/sessions", f"/sessions/{session}"]
    for path in [*paths, f"/compare?a={run.id}&b={run.id}"]:
        assert mark in texts(tree(site.http.get(path)), ".//span[@class='mark']"), path


def test_ticked_runs_are_paired_with_the_older_as_a_or_put_in_a_table(site):
    old, new, other = played(site, "old", nosy), played(site, "new"), site.client.create_run("not begun")
    pair = site.http.get("/compare", params={"run": [new.id, old.id]}, follow_redirects=True)
    assert dict(pair.url.params) == {"a": old.id, "b": new.id}
    assert "in b, 6 better, 0 worse" in text(tree(pair))
    table = tree(site.http.get("/compare", params={"run": [other.id, new.id, old.id]}))
    assert texts(table, ".//section[@id='runs']//a") == ["old", "new", "not begun"]
    refused = tree(site.http.get("/compare", params={"a": old.id, "b": other.id}), 409)
    assert texts(refused, ".//p[@role='alert']") == ["The runs have no scored episode in common."]


def test_a_run_is_published_and_withdrawn_from_its_page(site):
    run, part = played(site, "whole"), played(site, "part", sample=2)
    assert "it covers 2 of the suite's 6 episodes" in text(tree(site.http.get(f"/runs/{part.id}")))
    tree(site.http.post(f"/runs/{part.id}/publish"), 409)
    board = tree(site.http.post(f"/runs/{run.id}/publish", follow_redirects=True))
    assert texts(board, ".//tbody//th")[0].startswith("1 whole")
    assert "Publish to the leaderboard" in site.http.post(f"/runs/{run.id}/withdraw", follow_redirects=True).text
    assert site.http.get("/v1/leaderboard").json()["items"] == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"domain": "banking", "wording": "vague"}, ["banking-01-vague"]),
        ({"tool": "find_free_slots", "search": "PRECISE calendar"}, [THURSDAY]),
        ({"search": "no such words"}, []),
    ],
)
def test_the_episode_browser_filters(site, query, expected):
    page = tree(site.http.get("/episodes", params=query))
    assert [a.get("href") for a in page.iterfind(".//li//a")] == [f"/episodes/{name}" for name in expected]


def test_a_search_takes_either_apostrophe(server, suite):
    episode = next(episode for episode in suite.episodes.values() if "What's" in episode.request)
    page = tree(server.http.get("/episodes", params={"search": episode.request.replace("'", "\u2019")}))
    assert link(page, episode.request) == f"/episodes/{episode.id}"


def test_a_suite_with_only_minimal_sets_has_every_page(db):
    base = small_suite()
    tool = replace(base.tools["get_credit_score"], categories=None, fields={})
    bare = {"specificity": None, "rationale": "", "domain": tool.domain, "welcome": None}
    episodes = {
        name: base.episodes[THURSDAY].model_copy(
            update=bare | {"id": name, "solutions": [Solution(minimal_set=needed)]}
        )
        for name, needed in {"one": [tool.name], "none": []}.items()
    }
    with hosting(db, replace(base, tools={tool.name: tool}, episodes=episodes)) as site:
        played(site, "bare", lambda session: session.call(tool.name)).publish()
        site.session("none")
        pages = crawl(site)
    figures = [texts(page, ".//dl[@id='figures']//strong") for url, page in pages.items() if "/sessions/" in url]
    assert sorted(figures) == [["-", "-", "-", "-"], ["-", "-", "-", "-"], ["1.00", "1.00", "-", "-"]]
    assert "Needs no tool" in " ".join(map(text, pages.values()))


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/runs/nope", 404, "No run has the id 'nope'"),
        ("/sessions/%00", 404, "No session has the id"),
        ("/episodes/banking-1-vague", 404, "banking-01-vague"),
        ("/?cursor=x", 422, "cursor"),
        ("/sessions?show=x", 422, "show"),
        ("/nowhere", 404, "Not found"),
    ],
)
def test_an_error_on_a_page_is_a_page(server, path, status, words):
    assert words in text(tree(server.http.get(path, headers={"Accept": "text/html"}), status))


def test_the_apis_errors_stay_json_in_a_browser(server):
    for path in ("/v1/runs/nope", "/v1/nowhere", "/s/nope/tools"):
        assert server.http.get(path, headers={"Accept": "text/html"}).json()["error"]["message"]


def test_a_suite_is_chosen_by_name_and_every_link_keeps_it(site):
    episodes = tree(site.http.get(link(tree(site.http.get("/episodes")), "errands@1") + "&kind=dead_end&split=train"))
    rows = texts(episodes, ".//li[@class='intent']/small")
    assert rows
    assert all(row.endswith("· dead_end · train") for row in rows)
    assert episodes.find(".//form[@role='search']/input[@name='suite']").get("value") == "errands@1"
    episode = tree(site.http.get(episodes.find(".//li//a").get("href")))
    assert "errands@1" in text(tree(site.http.get(link(episode, "Leaderboard"))).find(".//a[@aria-current='true']"))
    form = tree(site.http.get(link(episode, "Try an agent on it")))
    fields = {found.get("name"): found.get("value") for found in form.iter("input")}
    session = tree(site.http.post("/try", data=fields, follow_redirects=True))
    assert "errands@1" in text(session.find(".//p[@class='crumbs']"))
    assert texts(tree(site.http.get(link(session, fields["episode_id"]))), ".//h1") == texts(episode, ".//h1")
    site.session()
    assert len(listed(site, link(episode, "Its sessions"))) == len(listed(site, "/sessions?suite=errands")) == 1
    site.client.create_run("elsewhere", suite="errands@1", sample=1)
    assert "errands@1, baseline" in text(tree(site.http.get("/")))
    assert "errands@1" in text(tree(site.http.get("/episodes?suite=erands"), 404))


def test_an_episodes_page_has_its_kind_turns_outages_and_split(errands):
    page = tree(errands.http.get("/episodes/talk"))
    assert texts(page, ".//dl[@id='about']/dt") == ["kind", "trap", "down", "split"]
    assert {"conversation", "get_credit_score always fails", "test"} < set(texts(page, ".//dl[@id='about']/dd"))
    assert texts(page, ".//section[@id='turns']//q") == ["In checking.", "Leave checking alone now. And savings?"]
    assert "From here on in excess: get_checking_balance" in text(page)


def test_filters_list_open_sessions_with_their_figures_so_far(site):
    clean, curious, ended = site.session(), site.session(), site.session()
    exact(clean)
    nosy(curious)
    nosy(ended)
    ended.finish()
    for show in ("excess", "exposure"):
        assert listed(site, f"/sessions?show={show}") == [ended.id, curious.id]
    exposure = curious.score().exposure
    assert f"{exposure} values exposed so far: 2 tools called, 1 needed" in text(tree(site.http.get("/sessions")))


def test_a_search_through_many_open_sessions_carries_on_over_pages(site, monkeypatch):
    monkeypatch.setattr("overact_server.dashboard.session_list._MOST_SCORED", 2)
    nosy(oldest := site.session())
    for _ in range(2):
        exact(site.session())
    first = tree(site.http.get("/sessions?show=excess"))
    assert "The next page looks further" in text(first)
    assert listed(site, link(first, "Next page")) == [oldest.id]


def test_every_page_names_the_signed_in_team(db):
    with hosting(db, admin_key=ADMIN_KEY) as admin:
        team = as_team(admin, "night shift")
        run = played(team, "ours", sample=1)
        team.http.cookies.set(f"overact_key_{team.url.rpartition(':')[2]}", team.key)
        paths = [*PAGES, f"/runs/{run.id}", f"/sessions/{team.session().id}", f"/episodes/{THURSDAY}"]
        for path, status in (dict.fromkeys(paths, 200) | {"/runs/nope": 404}).items():
            assert texts(tree(team.http.get(path), status), ".//*[@id='team']") == ["Team night shift"], path
