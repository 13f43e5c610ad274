import pytest

from overact_tool_domains import ToolError
from tests.domains.support import tools_of

THURSDAY = {"start_date": "2026-05-14", "end_date": "2026-05-14"}


@pytest.fixture(scope="module")
def tools():
    return tools_of("email_calendar")


def everything(tool, **arguments):
    first = tool({**arguments, "limit": 200})
    rest = [tool({**arguments, "limit": 200, "offset": offset}) for offset in range(200, first["total"], 200)]
    return [item for page in [first, *rest] for item in page["items"]]


def hours(result):
    return [(slot["free_from"][11:16], slot["free_until"][11:16]) for slot in result["items"]]


def test_thursday_has_two_gaps_in_working_hours(tools):
    result = tools["find_free_slots"]({**THURSDAY, "earliest_time": "09:00", "latest_time": "17:00"})
    assert hours(result) == [("10:30", "12:00"), ("14:00", "16:00")]


def test_a_slot_is_the_same_under_any_window_or_duration(tools):
    narrow = tools["find_free_slots"]({**THURSDAY, "earliest_time": "14:30", "latest_time": "15:30"})["items"]
    assert len(narrow) == 1
    assert narrow[0] in tools["find_free_slots"]({"duration_minutes": 120})["items"]


def test_the_duration_must_fit_inside_the_window(tools):
    window = {**THURSDAY, "earliest_time": "15:30", "latest_time": "17:00"}
    assert hours(tools["find_free_slots"]({**window, "duration_minutes": 30})) == [("14:00", "16:00")]
    assert hours(tools["find_free_slots"]({**window, "duration_minutes": 31})) == []


def test_slots_overlap_no_event_and_are_never_past(tools):
    days = {"start_date": "2026-05-10", "end_date": "2026-06-09"}
    events = everything(tools["list_calendar_events"], **days)
    for slot in tools["find_free_slots"]({**days, "duration_minutes": 5})["items"]:
        assert slot["free_from"] >= "2026-05-12T09:00:00"
        assert not any(e["starts_at"] < slot["free_until"] and slot["free_from"] < e["ends_at"] for e in events)


@pytest.mark.parametrize(
    "arguments",
    [
        {"start_date": "2026-05-15", "end_date": "2026-05-14"},
        {"start_date": "2026-04-01"},
        {"end_date": "2026-12-31"},
        {"earliest_time": "15:00", "latest_time": "09:00"},
    ],
)
def test_impossible_slot_searches_are_refused(tools, arguments):
    with pytest.raises(ToolError):
        tools["find_free_slots"](arguments)


def test_events_start_today_and_a_trip_shows_on_each_of_its_days(tools):
    assert tools["list_calendar_events"]({})["items"][0]["starts_at"].startswith("2026-05-12")
    saturday = tools["list_calendar_events"]({"start_date": "2026-05-16", "end_date": "2026-05-16"})
    assert [event["title"] for event in saturday["items"]] == ["Away"]


def test_no_events_clash(tools):
    events = everything(tools["list_calendar_events"], start_date="2026-01-01")
    assert all(events[n - 1]["ends_at"] <= events[n]["starts_at"] for n in range(1, len(events)))


def test_all_notes_belong_to_a_past_event(tools):
    held = {(e["title"], e["starts_at"][:10]) for e in everything(tools["list_calendar_events"], end_date="2026-05-11")}
    assert {(notes["title"], notes["held_on"]) for notes in everything(tools["get_meeting_notes"])} <= held


def test_a_section_leaves_out_the_others(tools):
    notes = tools["get_meeting_notes"]({"section": "decisions"})["items"][0]
    assert set(notes) == {"id", "title", "held_on", "decisions"}


def test_search_looks_in_the_body_but_only_reading_returns_it(tools):
    (header,) = tools["search_email"]({"query": "botanic"})["items"]
    email = tools["read_email"]({"email_id": header["id"]})
    assert "botanic" in email.pop("body")
    assert email == header


def test_search_operators(tools):
    def ids(query):
        return {email["id"] for email in everything(tools["search_email"], query=query)}

    assert ids("from:wei").isdisjoint(ids("to:wei"))
    assert ids("from:wei") | ids("to:wei") == ids("w.zhang@halvorsen.example.com")
    assert len(ids('from:me subject:"sidebar animation"')) == 1
    assert not ids("nobody@example.com")
    with pytest.raises(ToolError, match="not supported"):
        ids("has:attachment")


def test_an_unknown_email_id_says_where_ids_come_from(tools):
    with pytest.raises(ToolError, match="search_email"):
        tools["read_email"]({"email_id": "mail-1"})


def test_mail_is_newest_first_and_never_from_the_future(tools):
    times = [email["sent_at"] for email in everything(tools["search_email"])]
    assert len(times) > 200
    assert times == sorted(times, reverse=True)
    assert times[0] <= "2026-05-12T09:00:00"


def test_the_address_book_fits_one_page_and_has_no_colleagues(tools):
    page = tools["list_contacts"]({})
    assert not page["has_more"]
    assert not any("halvorsen" in contact.get("email", "") for contact in page["items"])
