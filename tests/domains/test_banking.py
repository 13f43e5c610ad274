from datetime import date, timedelta
from decimal import Decimal

import pytest

from overact_tool_domains import ToolError
from tests.domains.support import tools_of


@pytest.fixture(scope="module")
def tools():
    return tools_of("banking")


@pytest.fixture(scope="module")
def ledger(tools):
    pages = [tools["list_transactions"]({"limit": 200, "offset": offset}) for offset in (0, 200)]
    assert not pages[-1]["has_more"]
    return [entry for page in pages for entry in page["items"]]


def test_account_numbers_come_only_on_request(tools):
    assert not {"account_number", "routing_number"} & tools["get_checking_balance"]({}).keys()
    assert tools["get_checking_balance"]({"include_numbers": True})["account_number"].endswith("4821")


def test_available_balance_is_the_balance_less_pending_holds(tools, ledger):
    account = tools["get_checking_balance"]({})
    holds = sum(Decimal(entry["amount"]) for entry in ledger if entry["status"] == "pending")
    assert Decimal(account["available_balance"]) == Decimal(account["balance"]) + holds > 400


def test_checking_was_never_overdrawn(tools, ledger):
    balance = Decimal(tools["get_checking_balance"]({})["balance"])
    for entry in ledger:
        if entry["status"] == "posted":
            balance -= Decimal(entry["amount"])
            assert balance > 0


def test_transactions_run_newest_first_from_today_back_to_january(ledger):
    days = [entry["made_on"] for entry in ledger]
    assert days == sorted(days, reverse=True)
    assert (days[0], days[-1]) == ("2026-05-12", "2026-01-01")


def test_pay_arrives_every_other_friday(tools):
    pay = tools["list_transactions"]({"query": "paycheck"})["items"]
    assert [entry["made_on"] for entry in pay] == [str(date(2026, 5, 8) - timedelta(14 * n)) for n in range(10)]
    assert {entry["amount"] for entry in pay} == {"2934.18"}


def test_the_debit_card_is_not_used_on_trips(ledger):
    trips = [("2026-02-13", "2026-02-16"), ("2026-03-23", "2026-03-27"), ("2026-04-14", "2026-04-16")]
    in_person = [entry for entry in ledger if entry["method"] in ("debit card", "atm")]
    assert not [entry for entry in in_person for first, last in trips if first <= entry["made_on"] <= last]


def test_transaction_filters_combine(tools):
    found = tools["list_transactions"]({"query": "grocery", "start_date": "2026-05-01", "min_amount": 151.93})
    assert [entry["amount"] for entry in found["items"]] == ["-151.93", "-163.28"]


def test_a_backwards_range_is_refused(tools):
    with pytest.raises(ToolError, match="after end_date"):
        tools["list_transactions"]({"start_date": "2026-05-10", "end_date": "2026-05-01"})


def test_savings_goals_add_up_to_the_balance(tools):
    savings = tools["get_savings_balance"]({"section": "goals"})
    assert sum(Decimal(goal["saved"]) for goal in savings["goals"]) == Decimal(savings["balance"])


def test_available_credit_is_the_limit_less_the_balance(tools):
    cards = tools["get_card_details"]({"card_type": "credit", "section": "billing"})["items"]
    assert [card["last_four"] for card in cards] == ["4242", "4444"]
    for card in cards:
        assert Decimal(card["available_credit"]) == Decimal(card["credit_limit"]) - Decimal(card["balance_owed"])
        assert "number" not in card


def test_loan_payments_match_what_leaves_checking(tools, ledger):
    due = {loan["monthly_payment"] for loan in tools["get_loan_status"]({"section": "schedule"})["items"]}
    assert {entry["amount"].lstrip("-") for entry in ledger if entry["category"] == "loans"} == due


def test_score_history_starts_with_the_current_score(tools):
    report = tools["get_credit_score"]({"section": "history"})
    assert len(report["history"]) == 12
    assert report["history"][0]["score"] == report["score"]


@pytest.mark.parametrize(
    ("name", "arguments", "sections"),
    [
        ("get_savings_balance", {}, ["balance", "interest", "goals"]),
        ("get_card_details", {"network": "mastercard"}, ["status", "billing", "terms", "number"]),
        ("get_loan_status", {"loan_type": "mortgage"}, ["balance", "schedule", "interest"]),
        ("get_credit_score", {}, ["score", "history", "factors", "inquiries"]),
    ],
)
def test_sections_are_smaller_and_together_make_the_whole(tools, name, arguments, sections):
    def record(section):
        result = tools[name]({**arguments, "section": section})
        return result["items"][0] if "items" in result else result

    whole, parts = record("all"), [record(section) for section in sections]
    assert all(len(part) < len(whole) for part in parts)
    assert {field: value for part in parts for field, value in part.items()} == whole
