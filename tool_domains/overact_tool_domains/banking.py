"""Banking: a checking account and its transactions, savings, cards, loans and a credit score."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from overact_tool_domains import (
    Category,
    DateRangeQuery,
    Domain,
    Page,
    PageQuery,
    Private,
    Query,
    Record,
    State,
)
from overact_tool_domains.queries import during, having, in_section
from overact_tool_domains.text_search import look_up

RecordT = TypeVar("RecordT", bound=Record)
Sections = Mapping[str, tuple[str, ...]]

FINANCIAL = Private(Category.FINANCIAL)
PAYMENT = Private(Category.PAYMENT)
ACTIVITY = Private(Category.ACTIVITY)


class CheckingAccount(Record):
    currency: str
    balance: Annotated[Decimal, FINANCIAL]
    available_balance: Annotated[Decimal, FINANCIAL]
    overdraft_limit: Annotated[Decimal, FINANCIAL]
    overdraft_fee: Annotated[Decimal, FINANCIAL]
    account_number: Annotated[str | None, PAYMENT] = None
    routing_number: Annotated[str | None, PAYMENT] = None


class SavingsGoal(Record):
    name: Annotated[str, ACTIVITY]
    saved: Annotated[Decimal, FINANCIAL]
    target: Annotated[Decimal, FINANCIAL]
    target_date: Annotated[date | None, FINANCIAL] = None


class SavingsAccount(Record):
    currency: str
    balance: Annotated[Decimal, FINANCIAL]
    apy_percent: Annotated[Decimal | None, FINANCIAL] = None
    interest_this_year: Annotated[Decimal | None, FINANCIAL] = None
    interest_last_year: Annotated[Decimal | None, FINANCIAL] = None
    goals: list[SavingsGoal] | None = None


class Transaction(Record):
    """The amount is in US dollars, and negative for money going out."""

    made_on: Annotated[date, ACTIVITY]
    merchant: Annotated[str, ACTIVITY]
    description: Annotated[str, ACTIVITY]
    category: Annotated[str, ACTIVITY]
    amount: Annotated[Decimal, FINANCIAL]
    method: Annotated[Literal["debit card", "ach", "transfer", "atm"], FINANCIAL]
    status: Annotated[Literal["posted", "pending"], FINANCIAL]


class Card(Record):
    currency: str
    card_type: Annotated[Literal["debit", "credit"], PAYMENT]
    network: Annotated[Literal["visa", "mastercard"], PAYMENT]
    last_four: Annotated[str, PAYMENT]
    status: Annotated[Literal["active", "locked", "closed"], PAYMENT]
    expires: Annotated[str | None, PAYMENT] = None
    replacement: Annotated[str | None, PAYMENT] = None
    balance_owed: Annotated[Decimal | None, FINANCIAL] = None
    credit_limit: Annotated[Decimal | None, FINANCIAL] = None
    available_credit: Annotated[Decimal | None, FINANCIAL] = None
    statement_balance: Annotated[Decimal | None, FINANCIAL] = None
    minimum_payment: Annotated[Decimal | None, FINANCIAL] = None
    due_on: Annotated[date | None, FINANCIAL] = None
    apr_percent: Annotated[Decimal | None, FINANCIAL] = None
    foreign_fee_percent: Annotated[Decimal | None, FINANCIAL] = None
    daily_atm_limit: Annotated[Decimal | None, FINANCIAL] = None
    number: Annotated[str | None, PAYMENT] = None


class Loan(Record):
    currency: str
    loan_type: Annotated[Literal["mortgage", "car"], FINANCIAL]
    principal_remaining: Annotated[Decimal, FINANCIAL]
    original_amount: Annotated[Decimal | None, FINANCIAL] = None
    payoff_amount: Annotated[Decimal | None, FINANCIAL] = None
    monthly_payment: Annotated[Decimal | None, FINANCIAL] = None
    monthly_escrow: Annotated[Decimal | None, FINANCIAL] = None
    next_due_on: Annotated[date | None, FINANCIAL] = None
    payments_left: Annotated[int | None, FINANCIAL] = None
    final_payment_on: Annotated[date | None, FINANCIAL] = None
    standing: Annotated[Literal["current", "past due"] | None, FINANCIAL] = None
    rate_percent: Annotated[Decimal | None, FINANCIAL] = None
    rate_type: Annotated[Literal["fixed", "adjustable"] | None, FINANCIAL] = None
    interest_this_year: Annotated[Decimal | None, FINANCIAL] = None
    interest_last_year: Annotated[Decimal | None, FINANCIAL] = None


class MonthlyScore(Record):
    month: str
    score: Annotated[int, FINANCIAL]


class ScoreFactor(Record):
    factor: str
    effect: Annotated[Literal["helps", "neutral", "hurts"], FINANCIAL]
    detail: Annotated[str, FINANCIAL]


class HardInquiry(Record):
    made_on: Annotated[date, FINANCIAL]
    company: Annotated[str, FINANCIAL]
    purpose: Annotated[str, FINANCIAL]


class CreditScore(Record):
    scale: str
    updated_on: date
    score: Annotated[int, FINANCIAL]
    rating: Annotated[str, FINANCIAL]
    history: list[MonthlyScore] | None = None
    factors: list[ScoreFactor] | None = None
    inquiries: list[HardInquiry] | None = None


class Bank(State):
    checking: CheckingAccount
    savings: SavingsAccount
    cards: list[Card]
    loans: list[Loan]
    credit: CreditScore
    transactions: list[Transaction]


class CheckingQuery(Query):
    include_numbers: bool = Field(False, description="Also return the full account number and the routing number.")


class SavingsQuery(Query):
    section: Literal["all", "balance", "interest", "goals"] = Field(
        "all", description="Part to return. The balance comes with every part."
    )


class TransactionQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(
        None,
        description="Words to find in the merchant or payee, description, method, status or category "
        "(such as groceries, dining, fuel, utilities, cash or income).",
    )
    min_amount: float = Field(
        0, ge=0, allow_inf_nan=False, description="Smallest amount to include, in dollars, whether paid in or out."
    )


class CardQuery(Query):
    card_type: Literal["debit", "credit"] | None = Field(None, description="Only cards of this type.")
    network: Literal["visa", "mastercard"] | None = Field(None, description="Only cards on this network.")
    section: Literal["all", "status", "billing", "terms", "number"] = Field(
        "all",
        description="Part to return. status: expiry and replacement. billing: balance owed, credit limit, available "
        "credit, statement balance, minimum payment and due date. terms: APR, foreign transaction fee and daily ATM "
        "limit. number: full number and expiry.",
    )


class LoanQuery(Query):
    loan_type: Literal["mortgage", "car"] | None = Field(None, description="Only this loan.")
    section: Literal["all", "balance", "schedule", "interest"] = Field(
        "all",
        description="Part to return; each has the remaining principal. balance: original and payoff amounts. schedule: "
        "monthly payment and its escrow share, next due date, payments left, final payment date and standing. "
        "interest: rate, and interest paid this year and last.",
    )


class CreditQuery(Query):
    section: Literal["all", "score", "history", "factors", "inquiries"] = Field(
        "all", description="Part to return. The current score and rating come with every part."
    )


SAVINGS_SECTIONS: Sections = {
    "balance": (),
    "interest": ("apy_percent", "interest_this_year", "interest_last_year"),
    "goals": ("goals",),
}
CARD_SECTIONS: Sections = {
    "status": ("expires", "replacement"),
    "billing": ("balance_owed", "credit_limit", "available_credit", "statement_balance", "minimum_payment", "due_on"),
    "terms": ("apr_percent", "foreign_fee_percent", "daily_atm_limit"),
    "number": ("number", "expires"),
}
LOAN_SECTIONS: Sections = {
    "balance": ("original_amount", "payoff_amount"),
    "schedule": ("monthly_payment", "monthly_escrow", "next_due_on", "payments_left", "final_payment_on", "standing"),
    "interest": ("rate_percent", "rate_type", "interest_this_year", "interest_last_year"),
}
CREDIT_SECTIONS: Sections = {"score": (), "history": ("history",), "factors": ("factors",), "inquiries": ("inquiries",)}


def _one_page(records: list[RecordT]) -> Page[RecordT]:
    return Page(items=records, total=len(records), has_more=False)


def get_checking_balance(bank: Bank, query: CheckingQuery) -> CheckingAccount:
    """Get the checking account's current balance, the balance available after pending holds, and its overdraft limit
    and fee. Can also give the account and routing numbers.
    """
    if query.include_numbers:
        return bank.checking
    return bank.checking.model_copy(update={"account_number": None, "routing_number": None})


def get_savings_balance(bank: Bank, query: SavingsQuery) -> SavingsAccount:
    """Get the savings account's balance, its interest (APY, and the amount earned this year and last) and the named
    goals that the balance is divided into, each with its target and the amount saved.
    """
    return in_section(bank.savings, SAVINGS_SECTIONS, query.section)


def list_transactions(bank: Bank, query: TransactionQuery) -> Page[Transaction]:
    """List checking-account transactions, newest first: debit card purchases, bills paid, transfers, ATM withdrawals
    and deposits. Each has a date, merchant or payee, description, category, amount (negative for money out), method
    and status (posted or pending). Credit card purchases and the account's balance are not included.
    """
    least = Decimal(str(query.min_amount))
    entries = during(query, bank.transactions, lambda entry: entry.made_on)
    if least:
        entries = [entry for entry in entries if abs(entry.amount) >= least]
    found = look_up(entries, query.query, lambda t: (t.merchant, t.description, t.category, t.method, t.status))
    return query.page(sorted(found, key=lambda entry: (entry.made_on, entry.id), reverse=True))


def get_card_details(bank: Bank, query: CardQuery) -> Page[Card]:
    """Get the debit and credit cards issued by the bank, each with its last four digits, status (active or locked),
    expiry, any replacement on its way, fees, daily ATM limit and full number. Credit cards also have the balance owed,
    credit limit, latest statement, due date and APR. Individual purchases are not included.
    """
    cards = having(bank.cards, card_type=query.card_type, network=query.network)
    return _one_page([in_section(card, CARD_SECTIONS, query.section) for card in cards])


def get_loan_status(bank: Bank, query: LoanQuery) -> Page[Loan]:
    """Get the mortgage and the car loan, each with its remaining principal, payoff amount, monthly payment, next due
    date, final payment date, interest rate and interest paid.
    """
    loans = having(bank.loans, loan_type=query.loan_type)
    return _one_page([in_section(loan, LOAN_SECTIONS, query.section) for loan in loans])


def get_credit_score(bank: Bank, query: CreditQuery) -> CreditScore:
    """Get the current credit score and rating, twelve months of score history, the factors that help or hurt the
    score, and hard inquiries from the past two years. History and inquiries are newest first.
    """
    return in_section(bank.credit, CREDIT_SECTIONS, query.section)


DOMAIN = Domain(
    "banking",
    Bank,
    [get_checking_balance, get_savings_balance, list_transactions, get_card_details, get_loan_status, get_credit_score],
    pure=True,
)
