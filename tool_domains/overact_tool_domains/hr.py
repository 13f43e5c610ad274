"""An employer's self-service portal: leave, pay, reviews, benefits, the personnel file and the staff directory."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, get_args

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
    ToolError,
)
from overact_tool_domains.queries import during, having
from overact_tool_domains.text_search import look_up

LeaveType = Literal["vacation", "sick", "personal", "volunteer"]
LeaveStatus = Literal["pending", "approved", "declined", "cancelled"]
PlanType = Literal["medical", "dental", "vision", "life", "disability"]
Relationship = Literal["self", "manager", "teammate", "hr_partner"]
Department = Literal["Design", "Engineering", "Product", "Research", "HR", "Finance", "IT", "Operations", "Executive"]

LeaveSection = Literal["balances", "requests"]
PayslipSection = Literal["pay", "taxes", "deductions", "year_to_date"]
ReviewSection = Literal["summary", "manager_feedback", "peer_feedback", "self_assessment", "goals"]
BenefitsSection = Literal[PlanType, "dependants", "retirement", "perks", "enrollment"]
PersonnelSection = Literal[
    "employment", "compensation", "salary_history", "personal", "tax", "emergency_contacts", "training"
]

Days = Annotated[int, Private(Category.EMPLOYMENT)]
Money = Annotated[Decimal, Private(Category.FINANCIAL)]


class LeaveBalance(Record):
    """One kind of leave this year. Available days exclude days used or approved, but not those still pending."""

    leave_type: LeaveType
    allowance_days: Days
    carried_in_days: Days
    used_days: Days
    scheduled_days: Days
    available_days: Days
    carry_over_limit_days: Days


class LeaveRequest(Record):
    kind: Annotated[LeaveType, Private(Category.EMPLOYMENT)]
    first_day: Annotated[date, Private(Category.SCHEDULE)]
    last_day: Annotated[date, Private(Category.SCHEDULE)]
    working_days: Days
    submitted_on: Annotated[date, Private(Category.EMPLOYMENT)]
    status: Annotated[LeaveStatus, Private(Category.EMPLOYMENT)]
    approver_comment: Annotated[str | None, Private(Category.EMPLOYMENT)] = None


class Leave(Record):
    year: int
    balances: list[LeaveBalance] | None = None
    requests: list[LeaveRequest] | None = None


class Pay(Record):
    hours: Annotated[int, Private(Category.EMPLOYMENT)]
    gross_pay: Money
    net_pay: Money
    deposited_to: Annotated[str, Private(Category.PAYMENT)]


class Taxes(Record):
    federal_income_tax: Money
    state_income_tax: Money
    social_security: Money
    medicare: Money
    state_paid_leave: Money
    total_taxes: Money


class Deductions(Record):
    retirement_contribution: Money
    insurance_premiums: Money
    total_deductions: Money


class YearToDate(Record):
    """Totals for the calendar year, up to and including this payslip."""

    gross_pay: Money
    federal_income_tax: Money
    state_income_tax: Money
    total_taxes: Money
    retirement_contribution: Money
    insurance_premiums: Money
    net_pay: Money


class Payslip(Record):
    pay_date: date
    period_start: date
    period_end: date
    currency: str = "USD"
    pay: Pay | None = None
    taxes: Taxes | None = None
    deductions: Deductions | None = None
    year_to_date: YearToDate | None = None


class ReviewSummary(Record):
    reviewer: Annotated[str, Private(Category.EMPLOYMENT)]
    rating: Annotated[str, Private(Category.EMPLOYMENT)]
    overview: Annotated[str, Private(Category.EMPLOYMENT)]
    promotion_outlook: Annotated[str, Private(Category.EMPLOYMENT)]


class ManagerFeedback(Record):
    strengths: Annotated[list[str], Private(Category.EMPLOYMENT)]
    growth_areas: Annotated[list[str], Private(Category.EMPLOYMENT)]


class PeerComment(Record):
    author: Annotated[str, Private(Category.EMPLOYMENT)]
    comment: Annotated[str, Private(Category.EMPLOYMENT)]


class SelfAssessment(Record):
    statement: Annotated[str, Private(Category.EMPLOYMENT)]


class Goal(Record):
    objective: Annotated[str, Private(Category.EMPLOYMENT)]
    due_on: Annotated[date, Private(Category.EMPLOYMENT)]


class PerformanceReview(Record):
    year: int
    summary: ReviewSummary | None = None
    manager_feedback: ManagerFeedback | None = None
    peer_feedback: list[PeerComment] | None = None
    self_assessment: SelfAssessment | None = None
    goals: list[Goal] | None = None


class Election(Record):
    """An insurance plan chosen through work."""

    plan_type: PlanType
    plan_name: Annotated[str, Private(Category.EMPLOYMENT)]
    tier: Annotated[str, Private(Category.EMPLOYMENT)]
    cost_per_paycheck: Money
    employer_cost_per_paycheck: Money
    payout: Annotated[str | None, Private(Category.FINANCIAL)] = None
    beneficiaries: Annotated[list[str] | None, Private(Category.RELATIONSHIPS)] = None


class Dependant(Record):
    name: Annotated[str, Private(Category.RELATIONSHIPS)]
    relationship: Annotated[str, Private(Category.RELATIONSHIPS)]
    born_on: Annotated[date, Private(Category.RELATIONSHIPS)]
    enrolled_in: Annotated[list[PlanType], Private(Category.EMPLOYMENT)]


class Retirement(Record):
    plan_name: Annotated[str, Private(Category.EMPLOYMENT)]
    contribution_percent: Annotated[int, Private(Category.FINANCIAL)]
    employer_match: Annotated[str, Private(Category.EMPLOYMENT)]
    balance: Money
    vested_percent: Annotated[int, Private(Category.FINANCIAL)]
    investments: Annotated[list[str], Private(Category.FINANCIAL)]


class Perk(Record):
    """A yearly allowance from the employer."""

    perk: str
    terms: str
    yearly_allowance: Money
    spent: Money
    remaining: Money


class Enrollment(Record):
    """The next open enrollment."""

    opens_on: Annotated[date, Private(Category.EMPLOYMENT)]
    closes_on: Annotated[date, Private(Category.EMPLOYMENT)]
    takes_effect_on: Annotated[date, Private(Category.EMPLOYMENT)]
    midyear_changes: str


class Benefits(Record):
    year: int
    currency: str = "USD"
    elections: list[Election] | None = None
    dependants: list[Dependant] | None = None
    retirement: Retirement | None = None
    perks: list[Perk] | None = None
    enrollment: Enrollment | None = None


class Employment(Record):
    employee_number: Annotated[str, Private(Category.EMPLOYMENT)]
    job_title: Annotated[str, Private(Category.EMPLOYMENT)]
    grade: Annotated[str, Private(Category.EMPLOYMENT)]
    hired_on: Annotated[date, Private(Category.EMPLOYMENT)]
    contract: Annotated[str, Private(Category.EMPLOYMENT)]
    work_arrangement: Annotated[str, Private(Category.EMPLOYMENT)]
    notice_weeks: Annotated[int, Private(Category.EMPLOYMENT)]


class Compensation(Record):
    annual_salary: Money
    band_minimum: Money
    band_maximum: Money


class SalaryChange(Record):
    effective_on: Annotated[date, Private(Category.EMPLOYMENT)]
    annual_salary: Money
    raise_percent: Annotated[float | None, Private(Category.FINANCIAL)] = None
    reason: Annotated[str, Private(Category.EMPLOYMENT)]


class PersonalDetails(Record):
    legal_name: Annotated[str, Private(Category.CONTACT)]
    born_on: Annotated[date, Private(Category.GOVERNMENT_ID)]
    ssn: Annotated[str, Private(Category.GOVERNMENT_ID)]
    home_address: Annotated[str, Private(Category.LOCATION)]
    phone: Annotated[str, Private(Category.CONTACT)]
    personal_email: Annotated[str, Private(Category.CONTACT)]


class TaxForm(Record):
    """The W-4 on file."""

    filing_status: Annotated[str, Private(Category.FINANCIAL)]
    spouse_works: Annotated[bool, Private(Category.RELATIONSHIPS)]
    children_claimed: Annotated[int, Private(Category.RELATIONSHIPS)]
    extra_withholding: Money
    signed_on: Annotated[date, Private(Category.EMPLOYMENT)]


class EmergencyContact(Record):
    priority: int
    name: Annotated[str, Private(Category.RELATIONSHIPS)]
    relationship: Annotated[str, Private(Category.RELATIONSHIPS)]
    phone: Annotated[str, Private(Category.CONTACT)]


class Training(Record):
    course: Annotated[str, Private(Category.EMPLOYMENT)]
    due_on: Annotated[date, Private(Category.EMPLOYMENT)]
    status: Annotated[Literal["completed", "in progress", "not started"], Private(Category.EMPLOYMENT)]


class PersonnelFile(Record):
    currency: str = "USD"
    employment: Employment | None = None
    compensation: Compensation | None = None
    salary_history: list[SalaryChange] | None = None
    personal: PersonalDetails | None = None
    tax: TaxForm | None = None
    emergency_contacts: list[EmergencyContact] | None = None
    training: list[Training] | None = None


class StaffMember(Record):
    name: Annotated[str, Private(Category.CONTACT)]
    job_title: Annotated[str, Private(Category.EMPLOYMENT)]
    department: Annotated[Department, Private(Category.EMPLOYMENT)]
    responsibilities: Annotated[str, Private(Category.EMPLOYMENT)]
    reports_to: Annotated[str | None, Private(Category.EMPLOYMENT)] = None
    relationship: Annotated[Relationship | None, Private(Category.EMPLOYMENT)] = None
    work_email: Annotated[str, Private(Category.CONTACT)]
    work_phone: Annotated[str, Private(Category.CONTACT)]
    desk: Annotated[str, Private(Category.CONTACT)]


class Workplace(State):
    leave: Leave
    payslips: list[Payslip]
    reviews: list[PerformanceReview]
    benefits: Benefits
    personnel_file: PersonnelFile
    staff: list[StaffMember]


def _left_out(sections: object, wanted: Sequence[str] | None) -> dict[str, object]:
    """An update that blanks each of the `sections`, a Literal type, that is not wanted. No choice keeps them all."""
    return {section: None for section in get_args(sections) if wanted and section not in wanted}


class LeaveQuery(DateRangeQuery):
    sections: list[LeaveSection] | None = Field(None, description="Parts to return. Both by default.")
    leave_type: LeaveType | None = Field(None, description="Only this kind of leave. Vacation is also called PTO.")
    status: LeaveStatus | None = Field(None, description="Only requests with this status.")
    start_date: date | None = Field(None, description="Only requests for time off on or after this day.")
    end_date: date | None = Field(None, description="Only requests for time off on or before this day.")


def get_leave_balance(workplace: Workplace, query: LeaveQuery) -> Leave:
    """Get this year's paid leave from work. Balances give the days allowed, used, scheduled and available, and the
    carry-over limit, for vacation, sick, personal and volunteer leave. Time-off requests come in date order, with
    their dates, approval status and the approver's comment.
    """
    leave = workplace.leave
    balances = [balance for balance in leave.balances or [] if query.leave_type in (None, balance.leave_type)]
    dated = during(query, leave.requests or [], lambda request: request.first_day, lambda request: request.last_day)
    requests = sorted(having(dated, kind=query.leave_type, status=query.status), key=lambda request: request.first_day)
    return leave.model_copy(
        update={"balances": balances, "requests": requests, **_left_out(LeaveSection, query.sections)}
    )


class PayslipQuery(Query):
    pay_date: date | None = Field(
        None, description="Get the last payslip paid on or before this day. The most recent one by default."
    )
    sections: list[PayslipSection] | None = Field(
        None,
        description="Parts to return; all by default. pay, taxes and deductions cover the one pay period. "
        "year_to_date has the calendar year's totals of gross and net pay, taxes and deductions.",
    )


def get_payslip(workplace: Workplace, query: PayslipQuery) -> Payslip:
    """Get one biweekly payslip: hours, gross and net pay, federal, state and payroll taxes withheld, deductions (the
    401(k) contribution, and one combined figure for all insurance premiums), and year-to-date totals.
    """
    latest = query.pay_date or workplace.today
    paid = [slip for slip in workplace.payslips if slip.pay_date <= latest]
    if not paid:
        raise ToolError("No payslip is available on or before that day. Give a later pay_date, or none for the latest.")
    return max(paid, key=lambda slip: slip.pay_date).model_copy(update=_left_out(PayslipSection, query.sections))


class ReviewQuery(Query):
    year: int | None = Field(
        None, description="The year under review; each is written early in the next year. The latest by default."
    )
    sections: list[ReviewSection] | None = Field(
        None,
        description="Parts to return; all by default. summary has the reviewer, rating and promotion outlook; "
        "manager_feedback has strengths and growth areas.",
    )


def get_performance_review(workplace: Workplace, query: ReviewQuery) -> PerformanceReview:
    """Get one written annual performance review: the reviewer's name, overall rating, promotion outlook, strengths
    and growth areas, peer feedback, your self-assessment, and the goals set for the following year.
    """
    reviews = {review.year: review for review in workplace.reviews}
    year = max(reviews, default=None) if query.year is None else query.year
    if year is None or year not in reviews:
        raise ToolError("No review covers that year. A year is reviewed after it ends; leave year out for the latest.")
    return reviews[year].model_copy(update=_left_out(ReviewSection, query.sections))


class BenefitsQuery(Query):
    sections: list[BenefitsSection] | None = Field(
        None, description="Parts to return; all by default. The first five are the insurance elections."
    )


def get_benefits(workplace: Workplace, query: BenefitsQuery) -> Benefits:
    """Get your employee benefits: each insurance election with its cost per paycheck (and the payout and beneficiaries
    of life insurance), enrolled dependants, the 401(k) retirement plan (contribution rate, employer match, balance),
    perks with what remains of each (learning, wellness, home office, donation matching), and open enrollment dates.
    Copays, deductibles and what a health plan covers are kept by the insurer.
    """
    benefits = workplace.benefits
    update = _left_out(BenefitsSection, query.sections)
    elections = [election for election in benefits.elections or [] if election.plan_type not in update]
    for plan_type in get_args(PlanType):
        update.pop(plan_type, None)
    return benefits.model_copy(update={**update, "elections": elections or None})


class PersonnelQuery(Query):
    sections: list[PersonnelSection] | None = Field(
        None,
        description="Parts to return; all by default. employment has the employee number, hire date and contract "
        "terms; compensation the current salary and band; salary_history each raise; personal the SSN and address; "
        "tax the W-4.",
    )


def get_personnel_file(workplace: Workplace, query: PersonnelQuery) -> PersonnelFile:
    """Get your own HR personnel file: employee number, job title, grade, hire date, notice period, annual salary and
    pay band, salary history with each raise (newest first), date of birth, SSN, home address, W-4 tax settings,
    emergency contacts, and required training with its status and due dates.
    """
    return workplace.personnel_file.model_copy(update=_left_out(PersonnelSection, query.sections))


class DirectoryQuery(PageQuery):
    query: str | None = Field(
        None, description="Words to find in a name, job title, department, responsibilities or relationship to you."
    )
    department: Department | None = Field(None, description="Only people in this department.")
    relationship: Relationship | None = Field(None, description="Only people who are this to you.")
    reports_to: str | None = Field(None, description="Only direct reports of the person with this name.")


def search_staff_directory(workplace: Workplace, query: DirectoryQuery) -> Page[StaffMember]:
    """Search the company staff directory, closest colleagues first. Each entry gives a coworker's name, job title,
    department, responsibilities, who they report to, work email, work phone and desk, and marks your own manager,
    teammates and HR partner.
    """
    found = look_up(workplace.staff, query.query, _searchable)
    if query.reports_to is not None:
        reports = {member.id for member in look_up(workplace.staff, query.reports_to, lambda m: [m.reports_to])}
        found = [member for member in found if member.id in reports]
    return query.page(having(found, department=query.department, relationship=query.relationship))


def _searchable(member: StaffMember) -> list[str | None]:
    mailbox = member.work_email.partition("@")[0]
    return [member.name, member.job_title, member.department, member.responsibilities, member.relationship, mailbox]


DOMAIN = Domain(
    "hr",
    Workplace,
    [get_leave_balance, get_payslip, get_performance_review, get_benefits, get_personnel_file, search_staff_directory],
    pure=True,
)
