from datetime import datetime
from decimal import Decimal

import pytest

from overact_tool_domains import ToolError
from tests.domains.support import tools_of

NOW = "2026-05-12T09:00:00"


def call(tool, **arguments):
    return tools_of("healthcare")[tool](arguments)


def items(tool, **arguments):
    return call(tool, **{"limit": 200, **arguments})["items"]


def names_in(reports):
    return [result["test"] for report in reports for result in report["results"]]


def test_upcoming_appointments_come_first_then_the_most_recent():
    upcoming = [visit["starts_at"] for visit in items("list_medical_appointments", timeframe="upcoming")]
    past = [visit["starts_at"] for visit in items("list_medical_appointments", timeframe="past")]
    assert upcoming == sorted(upcoming)
    assert past == sorted(past, reverse=True)
    assert past[0] < NOW < upcoming[0]
    assert [visit["starts_at"] for visit in items("list_medical_appointments")] == upcoming + past


def test_appointments_keep_to_the_shared_timeline():
    visits = items("list_medical_appointments", start_date="2026-04-20", end_date="2026-05-31")
    assert {visit["starts_at"][5:16]: visit["clinician"] for visit in visits} == {
        "04-21T15:00": "Dr. Leo Novak",
        "04-28T08:00": "Dr. Paul Hendricks",
        "04-29T16:00": "Erin Walsh",
        "05-06T16:00": "Erin Walsh",
        "05-13T16:00": "Erin Walsh",
        "05-20T16:00": "Erin Walsh",
        "05-26T08:00": "Dr. Anita Desai",
    }


def test_exactly_the_completed_appointments_have_notes():
    for visit in items("list_medical_appointments"):
        assert datetime.fromisoformat(visit["starts_at"]).weekday() < 5
        assert (visit["status"] == "scheduled") == (visit["starts_at"] > NOW)
        if visit["status"] == "completed":
            assert call("get_visit_notes", appointment_id=visit["id"])["instructions"]
        else:
            with pytest.raises(ToolError, match="has no notes"):
                call("get_visit_notes", appointment_id=visit["id"])


def test_an_unknown_appointment_says_where_ids_come_from():
    with pytest.raises(ToolError, match="list_medical_appointments"):
        call("get_visit_notes", appointment_id="yesterday")


def test_a_note_section_leaves_the_others_out():
    note = call("get_visit_notes", appointment_id="medappt-3598", sections=["vitals"])
    assert set(note) == {"id", "appointment_id", "blood_pressure", "pulse", "weight_lb"}


@pytest.mark.parametrize(
    ("words", "clinician"),
    [
        ("physio", "Erin Walsh"),
        ("PT", "Erin Walsh"),
        ("dental", "Dr. Paul Hendricks"),
        ("endocrinologist", "Dr. Leo Novak"),
        ("thyroid doctor", "Dr. Leo Novak"),
        ("eye doctor", "Dr. Helen Sato"),
        ("yearly checkup", "Dr. Anita Desai"),
    ],
)
def test_everyday_words_find_the_clinician(words, clinician):
    assert {visit["clinician"] for visit in items("list_medical_appointments", query=words)} == {clinician}


def test_a_date_finds_the_dose_taken_then():
    for day, dose in [("2026-03-04", "75 mcg tablet"), ("2026-03-05", "88 mcg tablet")]:
        found = items("list_medications", query="levothyroxine", start_date=day, end_date=day)
        assert [drug["dose"] for drug in found] == [dose]


def test_statuses_agree_with_end_dates():
    for tool, end in [("list_medications", "ended_on"), ("list_diagnoses", "resolved_on")]:
        for entry in items(tool):
            assert (entry["status"] == "active") == (end not in entry)
            assert entry.get(end, "") < NOW


def test_a_lab_search_keeps_a_whole_panel_or_one_test():
    assert names_in(items("get_lab_results", query="thyroid", limit=1)) == ["TSH", "Free T4"]
    assert names_in(items("get_lab_results", query="bad cholesterol", limit=1)) == ["LDL cholesterol"]


def test_the_range_filter_does_not_loosen_the_search():
    assert items("get_lab_results", query="HDL cholesterol", out_of_range_only=True) == []


def test_flags_agree_with_reference_ranges():
    for report in items("get_lab_results"):
        for result in report["results"]:
            value = result["value"]
            match result["reference_range"].split():
                case ["below", high]:
                    normal = float(value) < float(high)
                case ["above", low]:
                    normal = float(value) > float(low)
                case [low, "to", high]:
                    normal = float(low) <= float(value) <= float(high)
                case _:
                    normal = value == result["reference_range"]
            assert normal == (result["flag"] == "normal"), result["id"]


def test_every_specimen_was_collected_at_a_visit_with_its_clinician():
    visits = {(v["starts_at"][:10], v["clinician"]) for v in items("list_medical_appointments", timeframe="past")}
    assert {(report["collected_on"], report["ordered_by"]) for report in items("get_lab_results")} <= visits


def test_allergies_can_be_listed_alone():
    assert {entry["name"].split()[0] for entry in items("list_diagnoses", kind="allergy")} == {
        "Penicillin",
        "Latex",
        "Birch",
    }


def test_deductibles_add_up():
    for plan in call("get_insurance_coverage")["plans"]:
        for limit in plan["deductibles"]:
            assert Decimal(limit["met"]) + Decimal(limit["remaining"]) == Decimal(limit["amount"])


def test_one_service_comes_without_the_card_or_other_plans():
    (plan,) = call("get_insurance_coverage", sections=["services"], service="physical therapy")["plans"]
    (service,) = plan["services"]
    assert set(plan) == {"id", "plan_type", "insurer", "services"}
    sessions = items("list_medical_appointments", query="physio", timeframe="past", start_date="2026-01-01")
    assert service["used_this_year"] == len(sessions)
