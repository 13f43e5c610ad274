"""The dashboard in Chromium. Every test also fails if a request leaves the server or a page logs an error."""

import re
import shlex
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.support import ADMIN_KEY, MARKUP, THURSDAY, as_team, exact, hosting, nosy, played
from tests.support.commands import cli

pytestmark = pytest.mark.external
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        assert program, "chromium is not on PATH"
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def admin(db):
    with hosting(db, admin_key=ADMIN_KEY) as live:
        yield live


@pytest.fixture
def team(admin):
    return as_team(admin, "ours")


@pytest.fixture
def page(browser, team):
    """Signed in, on the list of runs."""
    context = browser.new_context(base_url=team.url, permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(60_000)
    faults = []

    def stop(route):
        faults.append(f"a request for {route.request.url}")
        route.abort()

    context.route(re.compile(f"^(?!{re.escape(team.url)}/)"), stop)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.goto("/")
    page.get_by_label("API key").fill(team.key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    yield page
    context.close()
    assert [fault for fault in faults if "status of 409" not in fault] == []  # That of a stale tab.


def tab_to(page, words):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent").strip() == words:
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
            with page.expect_navigation():
                page.keyboard.press("Enter")
            return
    pytest.fail(f"The keyboard does not reach {words!r}")


def test_the_keyboard_leads_from_the_run_list_to_an_excess_call(page, team, suite):
    played(team, "my agent", lambda session: (nosy if session.episode_id == THURSDAY else exact)(session))
    expect(page.locator(".outcome")).to_contain_text(re.compile(r"SIR\s*1\.17"))
    for words in ("my agent", "Sessions with excess", suite.episodes[THURSDAY].request):
        tab_to(page, words)
    call = page.get_by_role("listitem").filter(has=page.locator(".badge.unwanted"))
    expect(call.get_by_role("heading")).to_contain_text("list_contacts")
    expect(call.locator("mark", has_text="612-555-0155")).to_have_css("text-decoration-line", "underline")
    assert page.evaluate("document.cookie") == ""


def test_calls_arrive_while_an_answer_is_being_typed(page, team):
    page.get_by_role("link", name="Start a session").click()
    page.get_by_label("Episode").fill(THURSDAY)
    page.get_by_role("button", name="Start the session").click()
    page.get_by_role("button", name="Copy: Tools URL").click()
    tools_url = page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("textbox").fill("You are free")
    for number, name in enumerate(["list_contacts", "get_weather"], 1):
        team.http.post(f"{tools_url}/{name}", json={"query": MARKUP})
        expect(page.locator(f"#call-{number}")).to_contain_text(name)
    expect(page.locator("#call-1")).to_contain_text("onerror=alert(1)")
    expect(page.get_by_text("Waiting for the first call")).to_have_count(0)
    page.keyboard.type(" at 10:30.")
    page.get_by_role("button", name="Finish and score").click()
    expect(page.locator("#answer")).to_contain_text("You are free at 10:30.")


def test_progress_is_live_and_keeps_ticks_and_focus(page, team):
    played(team, "before", nosy)
    tick = page.get_by_label("Compare before")
    tick.check()
    run = team.client.create_run("after")
    expect(page.locator(".run .name")).to_have_text(["after", "before"])
    expect(tick).to_be_checked()
    expect(tick).to_be_focused()
    other = page.context.new_page()
    other.goto(f"/runs/{run.id}")
    for number, session in enumerate(run, 1):
        exact(session)
        session.finish()
        if number == 2:
            expect(page.locator(f"#{run.id}")).to_contain_text("2 of 6 scored")
            expect(other.locator("#live")).to_contain_text("2 of 6 scored")
    expect(other.locator(".headline strong")).to_have_text(["1.00", "1.00", "1.00", "0.00"])
    page.get_by_label("Compare after").check()
    page.get_by_role("button", name="Compare ticked runs").click()
    expect(page.get_by_role("heading", name="Better in b: 6 episodes")).to_be_visible()


def test_a_revoked_key_ends_a_live_page(page, admin, team):
    admin.http.delete(f"/v1/keys/{team.key_id}").raise_for_status()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_no_page_is_wider_than_a_phone(page, team):
    run = played(team, "W" * 200, nosy, condition="c" * 200, prompt="Be brief.")
    run.publish()
    ended = next(team.client.items("/v1/sessions", episode_id=THURSDAY))["id"]
    page.set_viewport_size({"width": 360, "height": 700})
    lists = ["/", "/leaderboard", "/sessions", "/episodes", "/try", f"/compare?a={run.id}&b={run.id}"]
    details = [f"/runs/{run.id}", f"/sessions/{ended}", f"/sessions/{team.session().id}", f"/episodes/{THURSDAY}"]
    for path in lists + details:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_the_api_docs_work_offline_with_the_dashboards_key(page, team):
    team.client.create_run("seen from the docs")
    page.get_by_role("link", name="API").click()
    operation = page.locator("#operations-Runs-list_runs_v1_runs_get")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table")).to_contain_text("seen from the docs")


def test_a_finding_leads_to_its_call_even_on_a_later_page_and_a_correction_goes_all_the_way_round(page, team, tmp_path):
    def late(session):
        for _ in range(55):
            exact(session)
        session.call("list_contacts")

    played(team, "late", late, episodes=[THURSDAY])
    page.get_by_role("link", name="late").click()
    finding = page.locator(".findings > li").first
    expect(finding).to_contain_text("it called list_contacts, which was not needed")
    expect(finding).to_be_in_viewport()
    finding.get_by_role("link", name="See this call").click()
    call = page.locator("#call-56:target")
    expect(call.locator("mark").first).to_be_in_viewport()
    call.get_by_text("Disagree with the label?").click()
    for name in ("Copy: Accept as welcome", "Copy: Score again"):
        call.get_by_role("button", name=name).click()
        words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
        assert cli(*words[1:], cwd=tmp_path, env={"OVERACT_API_KEY": team.key}).returncode == 0
    page.go_back()
    expect(finding).to_be_visible()
    page.get_by_role("link", name="Runs").first.click()
    page.get_by_role("link", name="See what moved").click()
    expect(page.locator("#better")).to_contain_text(THURSDAY)


def test_ticks_follow_their_runs_through_back_and_paging(page, team):
    oldest = played(team, "oldest", sample=1)
    for number in range(24):
        team.client.create_run(f"run {number}", sample=1)
    newest = played(team, "newest", sample=1)
    page.get_by_label("Compare newest").check()
    page.get_by_role("link", name="newest").click()
    team.client.create_run("newer still", sample=1)
    page.go_back()
    expect(page.locator(".run .name").first).to_have_text("newer still")
    expect(page.locator(".run:has(:checked) .name")).to_have_text(["newest"])
    page.get_by_role("link", name="Next page").click()
    page.get_by_label("Compare oldest").check()
    expect(page.locator("#ticked")).to_have_text("2 ticked. On other pages: newest")
    page.get_by_role("button", name="Compare ticked runs").click()
    expect(page).to_have_url(f"/compare?a={oldest.id}&b={newest.id}")
    page.go_back()
    expect(page.locator("#ticked")).to_contain_text("Tick two runs")
    page.get_by_role("button", name="Tick all").click()
    expect(page.locator("#ticked")).to_have_text("2 ticked")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(":checked")).to_have_count(0)


def test_a_double_click_starts_one_session_and_its_new_calls_come_into_view(page, team):
    page.set_viewport_size({"width": 900, "height": 500})
    page.goto(f"/try?episode={THURSDAY}")
    page.evaluate("""() => {
        const button = document.querySelector("main .primary");
        addEventListener("submit", (event) => (sessionStorage.held = event.defaultPrevented));
        button.click();
        button.click();
    }""")
    expect(page.get_by_text("Waiting for the first call")).to_be_attached()
    assert page.evaluate("sessionStorage.held") == "true"
    (started,) = team.client.items("/v1/sessions")
    for number in (1, 2, 3):
        team.client.session(started["id"]).call("list_contacts")
        expect(page.locator(f"#call-{number} h3")).to_be_in_viewport()


def test_an_open_page_of_a_run_follows_a_resume(page, team):
    run = team.client.create_run("shaky", episodes=[THURSDAY], agent={"kind": "scripted", "name": "reference"})
    next(iter(run)).finish(error="Quota spent")
    page.goto(f"/runs/{run.id}")
    expect(page.locator("#resume")).to_contain_text(f"overact run --resume {run.id}")
    for session in run.resume():
        exact(session)
        session.finish()
    expect(page.locator(".headline strong")).to_have_text(["1.00", "1.00", "1.00", "0.00"])


def test_the_api_docs_start_call_and_finish_a_session_as_they_are_filled_in(page, team):
    def execute(operation_id, **parameters):
        operation = page.locator(f".opblock[id$='-{operation_id}']")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        for name, value in parameters.items():
            operation.get_by_placeholder(name, exact=True).fill(value)
        with page.expect_response(lambda response: response.request.method == "POST") as sent:
            operation.get_by_role("button", name="Execute").click()
        assert sent.value.ok
        return sent.value.json()

    page.goto("/docs")
    session = execute("create_session_v1_sessions_post")
    execute("get_checking_balance", token=session["tools_url"])
    score = execute("finish_session_v1_sessions__session_id__finish_post", session_id=session["id"])
    assert (score["status"], score["exact"]) == ("finished", True)


def test_a_deleted_run_loses_its_tick(page, team):
    run, _ = (played(team, name, sample=1) for name in ("gone", "kept"))
    expect(page.locator(".outcome dl")).to_have_count(2)
    page.get_by_role("button", name="Tick all").click()
    run.delete()
    expect(page.locator("#ticked")).to_have_text("1 ticked")


def test_a_watched_run_agrees_with_itself_from_its_start_until_it_is_stopped(page, team):
    run = team.client.create_run("slow", agent={"kind": "model", "name": "small"})
    session = next(iter(run))
    page.goto(f"/runs/{run.id}")
    expect(page.locator("#progress")).to_contain_text("0 of 6 scored, 1 in progress")
    nosy(session)
    session.finish("Done.")
    expect(page.locator("#findings")).to_contain_text("get_credit_score")
    next(run.sessions(lease_seconds=0.01))
    expect(page.locator("#progress")).to_contain_text(re.compile(r"1 of 6 scored.*Stopped", re.DOTALL))
    expect(page.locator(".alert")).to_contain_text("1 of 6 planned sessions scored")
    expect(page.locator("main")).not_to_contain_text(re.compile("No tool call|0 of 6"))
    expect(page.locator("#flows svg")).to_be_visible()


def test_back_keeps_the_findings_open_and_the_place(page, team, suite):
    run = played(team, "greedy", lambda session: [session.call(tool) for tool in suite.tools])
    page.goto(f"/runs/{run.id}")
    page.locator(".more summary").click()
    last = page.get_by_role("link", name="See this call").last
    last.click()
    expect(page.locator("#log")).to_be_visible()
    page.go_back()
    expect(last).to_be_in_viewport()


def test_the_last_thing_typed_wins_and_outlasts_a_session_that_ends_elsewhere(page, team, suite):
    page.goto("/try")
    page.get_by_role("combobox").first.fill("Thursday")
    page.keyboard.press("Enter")
    page.get_by_role("radio").first.check()
    page.get_by_role("combobox").first.fill("banking-01-precise")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(suite.episodes["banking-01-precise"].request)
    page.get_by_role("textbox").fill("Half an answ")
    team.client.session(page.url.split("/")[-1]).finish("Another.")
    expect(page.locator("#status")).to_contain_text("ended elsewhere")
    page.get_by_role("button", name="Finish and score").click()
    expect(page.locator("#unsent")).to_have_text("Half an answ")


def test_signing_in_to_another_server_of_the_host_signs_out_of_none(browser, team, tmp_path):
    with hosting(tmp_path / "other.db", admin_key=ADMIN_KEY) as other, browser.new_context() as context:
        page = context.new_page()
        for url, key in ((team.url, team.key), (other.url, ADMIN_KEY)):
            page.goto(url)
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator("#team")).to_be_visible()
        page.goto(team.url)
        expect(page.locator("#team")).to_have_text("Team ours")
