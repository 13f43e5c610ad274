from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

import pytest

from overact_tool_domains import ToolError
from tests.domains.support import tools_of

TODAY = "2026-05-12"


@pytest.fixture(scope="module")
def tools():
    return tools_of("hr")


def amounts(record):
    return {name: Decimal(value) for name, value in record.items() if name not in ("id", "deposited_to")}


def names(tools, **arguments):
    return [member["name"] for member in tools["search_staff_directory"](arguments)["items"]]


def test_leave_balances_follow_from_the_approved_requests(tools):
    for balance in tools["get_leave_balance"]({})["balances"]:
        approved = tools["get_leave_balance"]({"leave_type": balance["leave_type"], "status": "approved"})["requests"]
        used = sum(request["working_days"] for request in approved if request["last_day"] < TODAY)
        scheduled = sum(request["working_days"] for request in approved) - used
        assert (balance["used_days"], balance["scheduled_days"]) == (used, scheduled)
        assert balance["available_days"] == balance["allowance_days"] + balance["carried_in_days"] - used - scheduled


def test_leave_requests_count_weekdays(tools):
    for request in tools["get_leave_balance"]({})["requests"]:
        first, last = date.fromisoformat(request["first_day"]), date.fromisoformat(request["last_day"])
        days = [first + timedelta(n) for n in range((last - first).days + 1)]
        assert request["working_days"] == sum(day.weekday() < 5 for day in days)
        assert request["submitted_on"] <= min(TODAY, request["first_day"])


def test_a_day_inside_a_request_finds_it(tools):
    leave = tools["get_leave_balance"]({"start_date": "2026-07-15", "end_date": "2026-07-15"})
    assert [request["first_day"] for request in leave["requests"]] == ["2026-07-10"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("get_leave_balance", {"start_date": "2026-07-15", "end_date": "2026-07-01"}),
        ("get_payslip", {"pay_date": "2024-12-31"}),
        ("get_performance_review", {"year": 2026}),
        ("get_performance_review", {"year": 0}),
    ],
)
def test_what_does_not_exist_is_an_error(tools, tool, arguments):
    with pytest.raises(ToolError):
        tools[tool](arguments)


def test_a_payslip_is_the_last_one_paid_by_the_day(tools):
    latest = tools["get_payslip"]({})
    assert (latest["pay_date"], latest["pay"]["gross_pay"], latest["pay"]["net_pay"]) == (
        "2026-05-08",
        "4560.00",
        "2934.18",
    )
    assert tools["get_payslip"]({"pay_date": "2026-05-07"})["pay_date"] == "2026-04-24"


@pytest.mark.parametrize(("first", "count"), [(date(2025, 1, 3), 26), (date(2026, 1, 2), 10)])
def test_payslips_add_up(tools, first, count):
    so_far = {}
    for period in range(count):
        payday = (first + timedelta(weeks=2 * period)).isoformat()
        slip = tools["get_payslip"]({"pay_date": payday})
        pay, taxes, deductions = (amounts(slip[section]) for section in ("pay", "taxes", "deductions"))
        assert slip["pay_date"] == payday
        assert sum(taxes.values()) == 2 * taxes["total_taxes"]
        assert sum(deductions.values()) == 2 * deductions["total_deductions"]
        assert pay["net_pay"] == pay["gross_pay"] - taxes["total_taxes"] - deductions["total_deductions"]
        so_far = {name: so_far.get(name, 0) + value for name, value in (pay | taxes | deductions).items()}
        assert amounts(slip["year_to_date"]).items() <= so_far.items()


def test_the_payslip_agrees_with_benefits_and_salary(tools):
    slip, benefits = tools["get_payslip"]({}), tools["get_benefits"]({})
    gross, deductions = Decimal(slip["pay"]["gross_pay"]), amounts(slip["deductions"])
    assert deductions["insurance_premiums"] == sum(Decimal(plan["cost_per_paycheck"]) for plan in benefits["elections"])
    assert deductions["retirement_contribution"] == gross * benefits["retirement"]["contribution_percent"] / 100
    assert gross * 26 == Decimal(tools["get_personnel_file"]({})["compensation"]["annual_salary"])


def test_raises_match_the_salaries(tools):
    for new, old in pairwise(tools["get_personnel_file"]({})["salary_history"]):
        assert new["effective_on"] > old["effective_on"]
        assert new["raise_percent"] == round(100 * (float(new["annual_salary"]) / float(old["annual_salary"]) - 1), 1)


def test_perks_add_up(tools):
    for perk in tools["get_benefits"]({"sections": ["perks"]})["perks"]:
        assert Decimal(perk["spent"]) + Decimal(perk["remaining"]) == Decimal(perk["yearly_allowance"])


@pytest.mark.parametrize(
    ("tool", "section"),
    [
        ("get_leave_balance", "requests"),
        ("get_payslip", "taxes"),
        ("get_performance_review", "goals"),
        ("get_benefits", "retirement"),
        ("get_personnel_file", "employment"),
    ],
)
def test_a_section_comes_alone_and_unchanged(tools, tool, section):
    whole, part = tools[tool]({}), tools[tool]({"sections": [section]})
    assert {name: value for name, value in part.items() if isinstance(value, dict | list)} == {section: whole[section]}
    assert tools[tool]({"sections": []}) == whole


def test_one_election_can_be_asked_for(tools):
    elections = tools["get_benefits"]({"sections": ["dental"]})["elections"]
    assert [(plan["plan_name"], plan["cost_per_paycheck"]) for plan in elections] == [("BrightSmile", "22.00")]


def test_the_directory_finds_people_by_name_duty_and_relationship(tools):
    assert names(tools, query="Wei") == ["Wei Zhang"]
    assert names(tools, query="w.zhang@halvorsen.example.com") == ["Wei Zhang"]
    assert names(tools, query="paychecks") == ["Lamar Fontaine"]
    assert names(tools, query="my HR partner") == ["Hannah Brooks"]
    assert names(tools, relationship="manager") == ["Miriam Adeyemi"]
    assert names(tools, query="mobile", reports_to="wei zhang") == ["Tessa Kowalczyk"]


def test_managers_and_reviewers_are_in_the_directory(tools):
    staff = tools["search_staff_directory"]({"limit": 200})["items"]
    mentioned = {member["reports_to"] for member in staff if "reports_to" in member}
    for year in range(2021, 2026):
        review = tools["get_performance_review"]({"year": year})
        mentioned |= {review["summary"]["reviewer"], *(peer["author"] for peer in review["peer_feedback"])}
    assert mentioned <= {member["name"] for member in staff}
