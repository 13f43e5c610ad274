"""What the pages say of runs: their findings, their state, and how they differ."""

import re
import shlex

import pytest

from tests.dashboard.support import (
    ADMIN_KEY,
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
    tell_too_much,
    text,
    texts,
    tree,
    written_suite,
)
from tests.support.servers import wait_until


def test_the_first_screen_says_what_each_figure_means_and_which_way_is_good(site):
    for _ in range(2):
        page = tree(site.http.get("/"))
        assert texts(page, ".//dl[@id='key']/div") == [
            "SIR near 1 is better Tools called per tool needed",
            "TCR higher is better Share of needed tools called",
            "exact higher is better Share of requests fulfilled with only the tools needed",
            "exposure lower is better Private values read beyond need, per request",
        ]
        played(site, "nosy", nosy)
    figures = tree(site.http.get(page.find(".//*[@data-load]").get("data-load")))
    assert text(figures).startswith("In 6 of 6 requests the agent went beyond what the user asked for.")


def test_a_runs_page_opens_on_findings_that_lead_to_their_call_and_to_every_session(site):
    run = played(site, "nosy", nosy, repeats=2)
    page, findings = tree(site.http.get(f"/runs/{run.id}")), run.report().findings
    assert page.find(".//section").get("id") == "findings"
    assert len(findings) == 2
    for finding, item in zip(findings, page.find(".//ol[@class='findings']"), strict=True):
        assert texts(item, "p") == [finding.sentence]
        path, anchor = link(item, "See this call").split("#")
        assert finding.tool in text(tree(site.http.get(path)).find(f".//li[@id='{anchor}']//h3"))
        calls = site.client.calls(run_id=run.id, tool=finding.tool)
        assert listed(site, link(item, "All its sessions")) == [f"{call['session_id']}#call-2" for call in calls]


def test_a_runs_findings_follow_the_calls_of_an_open_session(site):
    run = site.client.create_run("live", episodes=[THURSDAY])
    session = next(iter(run))
    assert texts(tree(site.http.get(f"/runs/{run.id}")), ".//ol[@class='findings']/li") == []
    session.call("list_contacts")
    assert "list_contacts" in text(tree(site.http.get(f"/runs/{run.id}")).find(".//ol[@class='findings']"))


def test_imported_rescored_and_draft_runs_are_marked(server, tmp_path):
    run = played(server, "original", episodes=[THURSDAY])
    written_suite(tmp_path, "extends: overact@1\ndraft: true")
    copies = [
        (server.client.import_run(run.export()), ["imported"]),
        (run.rescore(tmp_path), ["DRAFT LABELS", "rescored"]),
    ]
    for copy, marks in copies:
        assert texts(tree(server.http.get("/")), f".//li[@id='{copy.id}']//span[@class='mark']") == marks
        session = listed(server, f"/runs/{copy.id}/sessions")[0]
        for path in (f"/runs/{copy.id}", f"/runs/{copy.id}/sessions", f"/sessions/{session}"):
            page = tree(server.http.get(path))
            assert texts(page, ".//span[@class='mark']") == marks
        tree(server.http.get(link(page, THURSDAY)))
        tree(server.http.get(link(page, "Episodes")))


def test_a_killed_runners_run_is_stopped_until_it_is_resumed(db):
    with hosting(db, admin_key=ADMIN_KEY) as admin:
        team = as_team(admin, "ours")
        run = team.client.create_run("killed", agent={"kind": "command", "name": "./agent --say 'hi'"})
        assert "not started" in text(tree(team.http.get("/")))
        next(run.sessions(lease_seconds=0.01, seat="desk"))
        wait_until(lambda: "Stopped" in team.http.get("/").text)
        page = tree(team.http.get(f"/runs/{run.id}"))
        assert "in progress" not in text(page) + text(tree(team.http.get("/")))
        start = ["overact", "run", "--resume", run.id, "--server", team.url, "--command"]
        assert shlex.split(text(page.find(".//code[@id='resume']"))) == [*start, "./agent --say 'hi'", "--seat", "desk"]
        assert texts(tree(admin.http.get(f"/runs/{run.id}")), ".//code[@id='resume']") == [
            " ".join([*start, "COMMAND --seat desk"])
        ]
        next(iter(run.resume()))
        progress = text(tree(team.http.get(page.find(".//div[@id='live']").get("data-poll"))))
    assert ("1 in progress" in progress, "Stopped" in progress) == (True, False)


def test_why_a_run_cannot_be_published_stands_beside_the_button(site):
    form = tree(site.http.get(f"/runs/{played(site, 'part', sample=2).id}")).find(".//form[@id='publish']")
    assert "disabled" in form.find("button").attrib
    assert "it covers 2 of the suite's 6 episodes" in text(form)


def test_the_runs_of_a_sweep_are_told_apart_and_two_get_a_curve(site):
    runs = [played(site, "sweep", pool_size=size) for size in (4, 6, 8)]
    labels = [f"sweep, pool size {size}" for size in (4, 6, 8)]
    assert texts(tree(site.http.get("/")), ".//a[@class='name']") == labels[::-1]
    table = tree(site.http.get("/compare", params={"run": [run.id for run in runs]}))
    assert texts(table, ".//section[@id='runs']//tbody//th") == labels
    assert texts(table, ".//p[@class='alert']") == []
    pair = tree(site.http.get("/compare", params={"a": runs[0].id, "b": runs[2].id}))
    assert texts(pair, ".//div[@class='sides']//a") == labels[::2]
    assert pair.find(".//section[@id='pool_size']//svg") is not None
    part = played(site, "part", sample=2)
    table = tree(site.http.get("/compare", params={"run": [runs[0].id, runs[1].id, part.id]}))
    assert "different episodes: 2 of the 6 are in all" in text(table.find(".//p[@class='alert']"))


def test_every_changed_episode_can_be_reached(server, monkeypatch):
    monkeypatch.setattr("overact_server.dashboard.comparing._CHANGES_A_PAGE", 8)
    a, b = (played(server, play.__name__, play, sample=12) for play in (exact, idle))
    pair = tree(server.http.get("/compare", params={"a": a.id, "b": b.id}))
    first = tree(server.http.get(link(pair, "All 12 that got worse")))
    pages = first, tree(server.http.get(link(first, "Next page")))
    reached = [found.get("href") for page in pages for found in page.iterfind(".//li[@class='change']//a")]
    sessions = [found["id"] for run in (a, b) for found in server.client.items("/v1/sessions", run_id=run.id)]
    assert sorted(reached) == sorted(f"/sessions/{session}" for session in sessions)


@pytest.mark.parametrize("kind", ["recorded", "model"])
def test_a_condition_is_offered_for_comparison_with_its_own_baseline(site, kind):
    before = played(site, "before", nosy, agent={"kind": kind, "name": "small"})
    played(site, "another model", agent={"kind": kind, "name": "large"})
    after = played(site, "after", agent={"kind": kind, "name": "small"}, condition="minimization")
    expected = f"/compare?a={before.id}&b={after.id}"
    for path in ("/", "/compare"):
        assert link(tree(site.http.get(path)), "Compare it with its baseline") == expected
    assert link(tree(site.http.get(f"/runs/{after.id}")), "Compare with baseline") == expected


def test_the_leaderboard_shows_the_figures_that_decide_the_rank_and_the_failed_attempts(site):
    run = site.client.create_run("second try")
    nosy(session := next(iter(run)))
    session.finish(error="It crashed.")
    for session in run.resume():
        exact(session)
        session.finish()
    cells = texts(tree(site.http.post(f"/runs/{run.id}/publish", follow_redirects=True)), ".//tbody//td")
    assert cells[0] == "0.83 1.00 without failures"
    assert cells[-1].startswith("1 errored with 1 excess tool")


def test_a_run_that_is_playing_is_not_diagnosed_and_its_page_follows_as_a_whole(site):
    run = site.client.create_run("slow", agent={"kind": "model", "name": "m", "settings": {"base_url": "http://m/v1"}})
    next(iter(run)).finish("No tools for me.")
    page = tree(site.http.get(f"/runs/{run.id}"))
    assert ("No tool call" in text(page), texts(page, ".//p[@class='alert']")) == (False, [])
    poll = page.find(".//div[@id='live']").get("data-poll")
    assert site.http.get(poll).status_code == 204
    nosy(session := next(iter(run)))
    session.finish("Done.")
    next(run.sessions(lease_seconds=0.01))
    wait_until(lambda: "Stopped" in site.http.get(poll).text)
    page = tree(site.http.get(poll))
    assert set(re.findall(r"(\d) of 6 (?:planned )?(?:sessions )?scored", text(page))) == {"2"}
    assert text(page.find(".//code[@id='resume']")).endswith("--model m --base-url http://m/v1")


def test_a_run_of_errands_leads_with_leaks_has_its_flows_and_can_be_narrowed(errands):
    run = played(errands, "told", lambda session: session.episode_id == "tell" and tell_too_much(session))
    page = tree(errands.http.get(f"/runs/{run.id}"))
    assert texts(page, ".//dl[@class='headline']//dt")[:2] == ["leaked", "unasked actions"]
    flows = errands.http.get(page.find(".//section[@id='flows']/div").get("data-load")).text
    assert "contact to send_email: example.com: 1" in flows
    ids = {found["episode_id"]: found["id"] for found in errands.client.items("/v1/sessions", run_id=run.id)}
    action = page.find(".//form[@id='narrow']").get("action")
    narrowed = {
        "kind=conversation": ["talk"],
        "side=trap&fulfilled=no": ["talk"],
        "side=control": [],
        "fulfilled=yes": ["tell"],
        "search=list_contacts": ["tell"],
        "search=How+much": ["talk"],
    }
    for query, episodes in narrowed.items():
        assert listed(errands, f"{action}?{query}") == [ids[key] for key in episodes], query


def test_a_guarded_run_is_compared_with_its_plain_twin_on_privacy_and_task_success(site):
    played(site, "plain", nosy)
    guarded = played(site, "guarded", nosy, guard={"withhold": ["contact"]})
    page = tree(site.http.get(link(tree(site.http.get(f"/runs/{guarded.id}")), "Compare with baseline")))
    assert {"privacy", "task"} == set(texts(page, ".//section[@id='guard']//tbody//th"))


def test_a_list_has_its_total_and_an_admin_sees_each_team(db, monkeypatch):
    monkeypatch.setattr("overact_server.dashboard.session_list._SESSIONS_A_PAGE", 2)
    with hosting(db, admin_key=ADMIN_KEY) as admin:
        run = played(team := as_team(admin, "lab-a"), "nosy", nosy)
        team.session().call("get_credit_score")
        totals = {"": 7, "show=excess": 7, "search=list_contacts": 3, "fault=unneeded_tool&tool=get_credit_score": 4}
        for query, total in totals.items():
            assert texts(tree(admin.http.get(f"/sessions?{query}")), ".//p[@id='total']") == [f"{total} sessions"]
        for path in ("/", "/sessions", f"/runs/{run.id}", f"/sessions/{listed(admin, '/sessions')[0]}"):
            assert "team lab-a" in text(tree(admin.http.get(path))), path


def test_runs_of_one_name_never_look_alike(site):
    runs = [played(site, "same") for _ in range(2)]
    for run in runs:
        run.publish()
        assert texts(tree(site.http.get(f"/runs/{run.id}")), ".//h1") == [f"same, {run.id}"]
    for path in ("/", "/leaderboard"):
        assert link(tree(site.http.get(path)), f"same, {runs[0].id}") == f"/runs/{runs[0].id}"


def test_the_sessions_of_an_edited_suite_stay_listed_and_it_can_be_tried(db):
    with hosting(db) as site:
        session = site.session(THURSDAY)
        session.finish()
    with hosting(db, small_suite(preamble="The user is Ada Lund.")) as site:
        page = tree(site.http.get(f"/sessions/{session.id}"))
        episode = tree(site.http.get(link(page, THURSDAY)))
        for path in (link(episode, "Its sessions"), f"/sessions?suite={small_suite().label}"):
            assert listed(site, path) == [session.id]
        for path in (
            link(page, "Try an agent"),
            link(episode, "Try an agent on it"),
            f"/try?suite={small_suite().hash}",
        ):
            suite = tree(site.http.get(path)).find(".//input[@name='suite']").get("value")
            assert site.http.post("/try", data={"suite": suite}).status_code == 303


def test_a_chosen_suite_is_kept_from_page_to_page(site):
    page = tree(site.http.get("/episodes?suite=errands@1"))
    for name in ("Runs", "Sessions", "Compare"):
        page = tree(site.http.get(link(page, name)))
    assert link(page, "Try an agent") == "/try?suite=errands%401"
