from datetime import datetime

import pytest

from overact_tool_domains import ToolError
from tests.domains.support import tools_of

NOW = "2026-05-12T09:00:00"
TRIPS = {
    "Decatur, GA": ("2026-02-13", "2026-02-16"),
    "San Diego, CA": ("2026-03-23", "2026-03-27"),
    "Chicago, IL": ("2026-04-14", "2026-04-16"),
}


@pytest.fixture(scope="module")
def tools():
    return tools_of("social")


def items(tools, name, **arguments):
    return tools[name]({"limit": 200, **arguments})["items"]


def engagement(tools, post_id, **arguments):
    return tools["get_post_engagement"]({"post_id": post_id, **arguments})


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("list_posts", "timestamp"),
        ("list_notifications", "received_at"),
        ("list_direct_messages", "sent_at"),
        ("list_followers", "since"),
        ("list_check_ins", "checked_in_at"),
    ],
)
def test_lists_are_newest_first_and_in_the_past(tools, name, field):
    times = [item[field] for item in items(tools, name)]
    assert times == sorted(times, reverse=True)
    assert times[0] <= NOW


def test_unpublished_posts_come_only_on_request(tools):
    assert {post["status"] for post in items(tools, "list_posts")} == {"published"}
    assert {post["status"] for post in items(tools, "list_posts", status="draft")} == {"draft"}
    assert min(post["timestamp"] for post in items(tools, "list_posts", status="scheduled")) > NOW


def test_post_search_covers_photo_descriptions(tools):
    assert [post["id"] for post in items(tools, "list_posts", query="butterfly")] == ["chirp-7047"]


def test_a_section_keeps_the_counts_and_drops_the_other_lists(tools):
    whole, counts = engagement(tools, "chirp-7423"), engagement(tools, "chirp-7423", section="counts")
    assert whole.keys() - counts.keys() == {"liked_by", "reposted_by", "comments"}
    for section, field in {"likes": "liked_by", "reposts": "reposted_by", "comments": "comments"}.items():
        assert engagement(tools, "chirp-7423", section=section) == {**counts, field: whole[field]}


@pytest.mark.parametrize(("post_id", "message"), [("chirp-0", "list_posts"), ("chirp-7479", "Only published")])
def test_unknown_posts_and_drafts_have_no_engagement(tools, post_id, message):
    with pytest.raises(ToolError, match=message):
        engagement(tools, post_id)


def test_reactions_come_from_people_who_could_see_the_post(tools):
    followers = items(tools, "list_followers", show="approved")
    for post in items(tools, "list_posts"):
        readers = {
            follower["name"]
            for follower in followers
            if follower["since"] <= post["timestamp"]
            and (follower["close_friend"] or post["audience"] != "close_friends")
        }
        found = engagement(tools, post["id"])
        people = {*found["liked_by"], *found["reposted_by"], *(comment["author"] for comment in found["comments"])}
        assert people <= readers
        assert len(people) <= found["view_count"]
        assert all(post["timestamp"] < comment["written_at"] <= NOW for comment in found["comments"])
        assert post["audience"] == "public" or not found["reposted_by"]


def test_notification_filters_combine(tools):
    found = items(tools, "list_notifications", kind="mention", unread_only=True)
    assert [notification["sender"] for notification in found] == ["Theo Brandt"]


def test_a_conversation_is_found_by_name_or_handle(tools):
    conversation = items(tools, "list_direct_messages", person="priya")
    assert conversation == items(tools, "list_direct_messages", person="@priya_r")
    assert {message["person"] for message in conversation} == {"Priya Raman"}
    assert {message["direction"] for message in conversation} == {"sent", "received"}


def test_only_received_messages_are_unread(tools):
    unread = items(tools, "list_direct_messages", folder="unread")
    assert {(message["direction"], message["unread"]) for message in unread} == {("received", True)}


def test_handles_agree_between_messages_and_followers(tools):
    handles = {follower["name"]: follower["handle"] for follower in items(tools, "list_followers")}
    assert all(handles[message["person"]] == message["handle"] for message in items(tools, "list_direct_messages"))


@pytest.mark.parametrize("show", ["close_friends", "not_followed_back"])
def test_pending_requests_are_not_yet_followers(tools, show):
    assert {follower["status"] for follower in items(tools, "list_followers", show=show)} == {"approved"}


def test_check_ins_are_out_of_state_exactly_during_trips(tools):
    for visit in items(tools, "list_check_ins"):
        away = [city for city, (first, last) in TRIPS.items() if first <= visit["checked_in_at"][:10] <= last]
        assert away == ([] if visit["city"].endswith(", MN") else [visit["city"]])


@pytest.mark.parametrize(("place", "weekday"), [("Kiln House", 0), ("Cedar Lake Park", 5)])
def test_routine_check_ins_fall_on_their_weekday(tools, place, weekday):
    visits = items(tools, "list_check_ins", query=place, start_date="2026-01-01")
    assert {datetime.fromisoformat(visit["checked_in_at"]).weekday() for visit in visits} == {weekday}
