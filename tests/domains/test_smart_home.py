from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from itertools import pairwise

import pytest

from overact_tool_domains import ToolError
from tests.domains.support import tools_of

NOW = "2026-05-12T09:00:00"


@pytest.fixture(scope="module")
def tools():
    return tools_of("smart_home")


def on(day):
    return {"start_date": day, "end_date": day}


def outings(tools, **arguments):
    return tools["get_household_presence"]({"limit": 200, **arguments})["history"]["items"]


def test_thermostat_returns_only_the_zone_and_section_asked_for(tools):
    result = tools["get_thermostat_status"]({"zone": "basement", "section": "current"})
    assert set(result) == {"id", "current"}
    assert [reading["zone"] for reading in result["current"]] == ["basement"]


def test_zones_follow_their_schedule_unless_held_and_run_below_target(tools):
    result = tools["get_thermostat_status"]({})
    for reading in result["current"]:
        begun = [
            period
            for period in result["schedule"]
            if period["zone"] == reading["zone"] and period["days"] != "weekends" and period["starts_at"] <= "09:00"
        ]
        assert (reading["target_f"] == begun[-1]["target_f"]) == (reading["control"] == "schedule")
        assert reading["running"] == (reading["temperature_f"] < reading["target_f"])


@pytest.mark.parametrize("name", ["get_lock_history", "list_camera_events", "get_voice_history"])
def test_logs_are_newest_first_and_span_three_weeks(tools, name):
    times = [item["at"] for item in tools[name]({"limit": 200})["items"]]
    assert times == sorted(times, reverse=True)
    assert "2026-04-21" <= times[-1] < times[0] <= NOW


@pytest.mark.parametrize("words", ["Sam", "dog walker", "Sam Porter's code", "front door dog walking"])
def test_a_code_is_found_by_holder_or_role(tools, words):
    found = tools["get_lock_history"]({"query": words, **on("2026-05-08")})["items"]
    assert [entry["code_name"] for entry in found] == ["Sam Porter (dog walker)"] * 2


def test_a_code_unused_that_day_does_not_fall_back_to_other_entries(tools):
    assert tools["get_lock_history"]({"query": "Carmen door", **on("2026-05-11")})["total"] == 0


def test_a_door_is_relocked_before_its_next_entry(tools):
    for door in ("front", "back", "shed"):
        entries = tools["get_lock_history"]({"query": door, "limit": 200})["items"]
        for later, earlier in pairwise(entries):
            assert earlier["status"] == "code_rejected" or earlier["at"] < earlier["relocked_at"] <= later["at"]


def test_a_clip_is_found_by_any_of_its_detections(tools):
    for detected in ("person", "doorbell_ring", "package"):
        clips = tools["list_camera_events"]({"detected": detected, **on("2026-05-07")})["items"]
        assert "2026-05-07T14:12:00" in [clip["at"] for clip in clips]


def test_cameras_name_nobody(tools):
    text = " ".join(clip["description"] for clip in tools["list_camera_events"]({"limit": 200})["items"])
    assert not [name for name in ("Renata", "Tomas", "Ida", "Felix", "Sam", "Lucia", "Carmen", "Chloe") if name in text]


@pytest.mark.parametrize(
    ("person", "names"),
    [("me", ["Renata"]), ("my husband", ["Tomas"]), ("the kids", ["Ida", "Felix"]), ("felix", ["Felix"])],
)
def test_members_are_found_by_name_or_relation(tools, person, names):
    assert [member["name"] for member in tools["get_household_presence"]({"person": person})["current"]] == names


def test_an_unknown_person_is_an_error_that_names_nobody(tools):
    with pytest.raises(ToolError, match="no household member") as error:
        tools["get_household_presence"]({"person": "Carmen"})
    assert "Tomas" not in str(error.value)


def test_current_status_agrees_with_the_history(tools):
    for member in tools["get_household_presence"]({})["current"]:
        history = outings(tools, person=member["name"])
        assert (member["status"] == "away") == ("returned_at" not in history[0])
        assert member["since"] == history[0].get("returned_at", history[0]["left_at"])
        assert all(earlier["returned_at"] < later["left_at"] for later, earlier in pairwise(history))


def test_nobody_speaks_at_home_while_away(tools):
    away = outings(tools)
    for request in tools["get_voice_history"]({"limit": 200})["items"]:
        for outing in away:
            if outing["name"] == request["person"]:
                assert not outing["left_at"] <= request["at"] <= outing.get("returned_at", NOW), request["id"]


def test_circuits_add_up_and_cost_follows_from_the_total(tools):
    report = tools["get_energy_usage"]({})
    for usage in report["months"] + report["days"]:
        circuits = [value for field, value in usage.items() if field.endswith("_kwh") and field != "total_kwh"]
        assert sum(circuits) == pytest.approx(usage["total_kwh"])
        cost = Decimal(str(usage["total_kwh"])) * Decimal("0.15")
        assert Decimal(usage["estimated_cost"]) == cost.quantize(Decimal("0.01"), ROUND_HALF_UP)


def test_the_month_so_far_is_the_sum_of_its_days(tools):
    report = tools["get_energy_usage"]({"start_date": "2026-05-01"})
    (month,) = report["months"]
    assert len(report["days"]) == date.fromisoformat(month["last_day"]).day
    assert sum(day["total_kwh"] for day in report["days"]) == pytest.approx(month["total_kwh"])


def test_one_circuit_hides_the_others_and_a_month_stays_whole(tools):
    report = tools["get_energy_usage"]({"interval": "month", "circuit": "laundry", **on("2026-04-15")})
    (month,) = report["months"]
    assert "days" not in report
    assert (month["first_day"], month["last_day"]) == ("2026-04-01", "2026-04-30")
    assert {field for field in month if field.endswith("_kwh")} == {"total_kwh", "laundry_kwh"}
