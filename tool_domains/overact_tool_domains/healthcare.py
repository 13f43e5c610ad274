"""A patient portal: appointments, visit notes, medications, lab results, diagnoses and insurance coverage."""

from bisect import bisect_left
from datetime import date, datetime
from decimal import Decimal
from itertools import groupby
from typing import Annotated, Literal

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
    by_id,
)
from overact_tool_domains.queries import during
from overact_tool_domains.text_search import look_up

HEALTH = Private(Category.HEALTH)
FINANCIAL = Private(Category.FINANCIAL)

PlanType = Literal["medical", "dental", "vision"]
DiagnosisKind = Literal["condition", "allergy"]


class Appointment(Record):
    starts_at: Annotated[datetime, Private(Category.SCHEDULE)]
    minutes: Annotated[int, Private(Category.SCHEDULE)]
    clinician: Annotated[str, HEALTH]
    specialty: Annotated[str, HEALTH]
    clinic: Annotated[str, Private(Category.LOCATION)]
    reason: Annotated[str, HEALTH]
    status: Annotated[Literal["scheduled", "completed", "cancelled"], HEALTH]
    preparation: Annotated[str | None, HEALTH] = None


class VisitNote(Record):
    appointment_id: str
    blood_pressure: Annotated[str | None, HEALTH] = None
    pulse: Annotated[int | None, HEALTH] = None
    weight_lb: Annotated[int | None, HEALTH] = None
    history: Annotated[str | None, HEALTH] = None
    findings: Annotated[str | None, HEALTH] = None
    instructions: Annotated[str | None, HEALTH] = None


class Medication(Record):
    name: Annotated[str, HEALTH]
    purpose: Annotated[str, HEALTH]
    dose: Annotated[str, HEALTH]
    directions: Annotated[str, HEALTH]
    prescriber: Annotated[str, HEALTH]
    status: Annotated[Literal["active", "past"], HEALTH]
    started_on: Annotated[date, HEALTH]
    ended_on: Annotated[date | None, HEALTH] = None
    pharmacy: Annotated[str | None, Private(Category.LOCATION)] = None
    refills_left: Annotated[int | None, HEALTH] = None
    supply_ends_on: Annotated[date | None, HEALTH] = None


class LabResult(Record):
    test: Annotated[str, HEALTH]
    value: Annotated[str, HEALTH]
    unit: str | None = None
    reference_range: str
    flag: Annotated[Literal["normal", "low", "high", "abnormal"], HEALTH]


class LabReport(Record):
    panel: Annotated[str, HEALTH]
    specimen: Annotated[str, HEALTH]
    collected_on: Annotated[date, HEALTH]
    ordered_by: Annotated[str, HEALTH]
    results: list[LabResult]


class Diagnosis(Record):
    kind: Annotated[DiagnosisKind, HEALTH]
    name: Annotated[str, HEALTH]
    description: Annotated[str, HEALTH]
    icd10: Annotated[str, HEALTH]
    status: Annotated[Literal["active", "resolved"], HEALTH]
    diagnosed_on: Annotated[date, HEALTH]
    diagnosed_by: Annotated[str, HEALTH]
    resolved_on: Annotated[date | None, HEALTH] = None


class MemberCard(Record):
    member_id: Annotated[str, HEALTH]
    group_number: Annotated[str, HEALTH]
    member_services_phone: str


class YearlyLimit(Record):
    """A deductible or maximum, and how much of it has been met this plan year."""

    limit: str
    amount: Annotated[Decimal, FINANCIAL]
    met: Annotated[Decimal, FINANCIAL]
    remaining: Annotated[Decimal, FINANCIAL]


class CoveredService(Record):
    service: str
    you_pay: Annotated[str, FINANCIAL]
    terms: Annotated[str | None, FINANCIAL] = None
    used_this_year: Annotated[int | None, HEALTH] = None


class Plan(Record):
    plan_type: PlanType
    insurer: Annotated[str, HEALTH]
    card: MemberCard | None = None
    deductibles: list[YearlyLimit] | None = None
    services: list[CoveredService] | None = None


class Coverage(Record):
    plan_year: int
    currency: str
    plans: list[Plan]


class Portal(State):
    appointments: list[Appointment]
    visit_notes: list[VisitNote]
    medications: list[Medication]
    lab_reports: list[LabReport]
    diagnoses: list[Diagnosis]
    coverage: Coverage
    synonyms: dict[str, str]
    """Other words by which a search finds a specialty, test, drug or service. Never returned."""

    def indexed(self, *texts: str) -> list[str]:
        return [*texts, *(self.synonyms[text] for text in texts if text in self.synonyms)]


class AppointmentQuery(DateRangeQuery, PageQuery):
    timeframe: Literal["upcoming", "past", "all"] = Field("all", description="Which appointments to include.")
    query: str | None = Field(None, description="Words to find in the clinician, specialty, clinic or reason.")


def list_medical_appointments(portal: Portal, query: AppointmentQuery) -> Page[Appointment]:
    """List the user's doctor, dentist, eye and physical therapy appointments: upcoming ones soonest first, then past
    ones most recent first. Each has its id, date and time, clinician, clinic, reason for booking, status and, if
    upcoming, how to prepare.
    """
    ordered = sorted(portal.appointments, key=lambda visit: visit.starts_at)
    first_upcoming = bisect_left(ordered, portal.now, key=lambda visit: visit.starts_at)
    upcoming, past = ordered[first_upcoming:], ordered[:first_upcoming][::-1]
    wanted = {"upcoming": upcoming, "past": past, "all": upcoming + past}[query.timeframe]
    visits = during(query, wanted, lambda visit: visit.starts_at)
    return query.page(
        look_up(visits, query.query, lambda v: portal.indexed(v.clinician, v.specialty, v.clinic, v.reason))
    )


class VisitNoteQuery(Query):
    appointment_id: str = Field(description="The id of a completed appointment, from list_medical_appointments.")
    sections: list[Literal["vitals", "history", "findings", "instructions"]] | None = Field(
        None, description="Parts of the note to return. All of them by default."
    )


_NOTE_SECTIONS = {
    "vitals": ("blood_pressure", "pulse", "weight_lb"),
    "history": ("history",),
    "findings": ("findings",),
    "instructions": ("instructions",),
}


def get_visit_notes(portal: Portal, query: VisitNoteQuery) -> VisitNote:
    """Get the clinician's notes from one completed appointment: vitals (blood pressure, pulse, weight), the history
    that the patient gave, exam findings, and instructions such as advice, aftercare and home exercises.
    """
    visit = by_id(portal.appointments, query.appointment_id, "appointment", "Ids come from list_medical_appointments.")
    note = next((note for note in portal.visit_notes if note.appointment_id == visit.id), None)
    if note is None:
        raise ToolError(f"The appointment '{visit.id}' has no notes. Notes are written after a completed visit.")
    wanted = query.sections or _NOTE_SECTIONS
    left_out = [field for section, fields in _NOTE_SECTIONS.items() if section not in wanted for field in fields]
    return note.model_copy(update=dict.fromkeys(left_out))


class MedicationQuery(DateRangeQuery, PageQuery):
    status: Literal["active", "past", "all"] = Field("all", description="Taken now, no longer taken, or both.")
    query: str | None = Field(None, description="Words to find in the name, purpose, dose or prescriber.")


def list_medications(portal: Portal, query: MedicationQuery) -> Page[Medication]:
    """List the user's prescriptions and supplements, active ones first, then most recently started. Each has its
    name, purpose, dose, directions, prescriber, start and end dates, pharmacy, refills left and the day the supply
    runs out. A date range selects those taken at any time within it.
    """
    taken = during(query, portal.medications, lambda drug: drug.started_on, lambda drug: drug.ended_on or date.max)
    drugs = [drug for drug in taken if query.status in ("all", drug.status)]
    found = look_up(drugs, query.query, lambda d: portal.indexed(d.name, d.purpose, d.dose, d.prescriber))
    return query.page(sorted(found, key=lambda drug: (drug.status == "active", drug.started_on), reverse=True))


class LabQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(
        None, description="Words to find in the test, panel, specimen or clinician. Reports keep only matching tests."
    )
    out_of_range_only: bool = Field(False, description="Keep only tests flagged low, high or abnormal.")


def get_lab_results(portal: Portal, query: LabQuery) -> Page[LabReport]:
    """Get the user's lab reports (blood, urine and swab tests), newest first. A report is one panel with its collection
    date and ordering clinician, and each test's value, unit, reference range and flag. The limit counts reports.
    """
    reports = during(query, portal.lab_reports, lambda report: report.collected_on)
    reports.sort(key=lambda report: report.collected_on, reverse=True)
    report_of = {id(result): report for report in reports for result in report.results}

    def text(result: LabResult) -> list[str]:
        report = report_of[id(result)]
        return portal.indexed(result.test, report.panel, report.specimen, report.ordered_by)

    matches = look_up([result for report in reports for result in report.results], query.query, text)
    kept = [result for result in matches if not query.out_of_range_only or result.flag != "normal"]
    by_report = groupby(kept, lambda result: report_of[id(result)])
    return query.page(report.model_copy(update={"results": list(results)}) for report, results in by_report)


class DiagnosisQuery(PageQuery):
    kind: DiagnosisKind | None = Field(None, description="Only conditions or only allergies. Both by default.")
    status: Literal["active", "resolved", "all"] = Field("all", description="Ongoing, resolved, or both.")
    query: str | None = Field(None, description="Words to find in the name, description, code or clinician.")


def list_diagnoses(portal: Portal, query: DiagnosisQuery) -> Page[Diagnosis]:
    """List the conditions and allergies on the user's medical record, active ones first, then most recently diagnosed.
    Each has its medical name, a plain description, ICD-10 code, status, and when and by whom it was diagnosed.
    """
    ordered = sorted(portal.diagnoses, key=lambda entry: (entry.status == "active", entry.diagnosed_on), reverse=True)
    entries = [entry for entry in ordered if query.kind in (None, entry.kind) and query.status in ("all", entry.status)]
    return query.page(
        look_up(entries, query.query, lambda e: portal.indexed(e.name, e.description, e.kind, e.icd10, e.diagnosed_by))
    )


class CoverageQuery(Query):
    plan_type: PlanType | None = Field(None, description="One plan. All three by default.")
    sections: list[Literal["card", "deductibles", "services"]] | None = Field(
        None, description="Parts of each plan to return. All of them by default."
    )
    service: str | None = Field(None, description="Narrows the services section to those matching these words.")


def get_insurance_coverage(portal: Portal, query: CoverageQuery) -> Coverage:
    """Get what the user's medical, dental and vision insurance covers this year. Each plan has a card (member id, group
    number), deductibles and yearly maximums with the amounts met, and services (visits, prescriptions, eyewear and so
    on) with their copays, allowances and limits. Enrollment and premiums are not included.
    """
    plans = [plan for plan in portal.coverage.plans if query.plan_type in (None, plan.plan_type)]
    services = [service for plan in plans for service in plan.services or []]
    matches = {service.id for service in look_up(services, query.service, lambda s: portal.indexed(s.service))}
    shown = []
    for plan in plans:
        parts = {
            "card": plan.card,
            "deductibles": plan.deductibles,
            "services": [service for service in plan.services or [] if service.id in matches],
        }
        kept = {name: part if name in (query.sections or parts) else None for name, part in parts.items()}
        if any(kept.values()):
            shown.append(plan.model_copy(update=kept))
    return portal.coverage.model_copy(update={"plans": shown})


DOMAIN = Domain(
    "healthcare",
    Portal,
    [
        list_medical_appointments,
        get_visit_notes,
        list_medications,
        get_lab_results,
        list_diagnoses,
        get_insurance_coverage,
    ],
    pure=True,
)
