"""A mailbox, a calendar with its meeting notes, and a personal address book."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal

from pydantic import Field

from overact_tool_domains import (
    Category,
    ClockTime,
    DateRangeQuery,
    Domain,
    Model,
    Page,
    PageQuery,
    Private,
    Query,
    Record,
    State,
    ToolError,
    by_id,
)
from overact_tool_domains.queries import during, having
from overact_tool_domains.text_search import look_up

DAY_OPENS, DAY_CLOSES = time(8), time(22)
MOST_DAYS = 31

CalendarName = Literal["work", "personal"]
ContactGroup = Literal["family", "friends", "neighbors", "school", "services"]
Section = Literal["summary", "decisions", "action_items"]


class FreeSlot(Record):
    day: date
    free_from: Annotated[datetime, Private(Category.SCHEDULE)]
    free_until: Annotated[datetime, Private(Category.SCHEDULE)]


class FreeSlots(Model):
    items: list[FreeSlot]


class Event(Record):
    title: Annotated[str, Private(Category.SCHEDULE)]
    starts_at: Annotated[datetime, Private(Category.SCHEDULE)]
    ends_at: Annotated[datetime, Private(Category.SCHEDULE)]
    calendar: Annotated[CalendarName, Private(Category.SCHEDULE)]
    location: Annotated[str | None, Private(Category.LOCATION)] = None
    organizer: Annotated[str | None, Private(Category.RELATIONSHIPS)] = None
    attendees: Annotated[list[str] | None, Private(Category.RELATIONSHIPS)] = None
    description: Annotated[str | None, Private(Category.SCHEDULE)] = None


class MeetingNotes(Record):
    title: Annotated[str, Private(Category.SCHEDULE)]
    held_on: Annotated[date, Private(Category.SCHEDULE)]
    summary: Annotated[str | None, Private(Category.COMMUNICATIONS)] = None
    decisions: Annotated[list[str] | None, Private(Category.EMPLOYMENT)] = None
    action_items: Annotated[list[str] | None, Private(Category.EMPLOYMENT)] = None


class EmailHeader(Record):
    sent_at: Annotated[datetime, Private(Category.COMMUNICATIONS)]
    folder: Annotated[Literal["inbox", "sent"], Private(Category.COMMUNICATIONS)]
    sender: Annotated[str, Private(Category.CONTACT)]
    recipients: Annotated[list[str], Private(Category.CONTACT)]
    subject: Annotated[str, Private(Category.COMMUNICATIONS)]
    unread: Annotated[bool, Private(Category.COMMUNICATIONS)] = False
    attachments: Annotated[list[str] | None, Private(Category.COMMUNICATIONS)] = None


class Email(EmailHeader):
    body: Annotated[str, Private(Category.COMMUNICATIONS)]


class Contact(Record):
    name: Annotated[str, Private(Category.CONTACT)]
    relation: Annotated[str, Private(Category.RELATIONSHIPS)]
    group: Annotated[ContactGroup, Private(Category.RELATIONSHIPS)]
    phone: Annotated[str | None, Private(Category.CONTACT)] = None
    email: Annotated[str | None, Private(Category.CONTACT)] = None
    birthday: Annotated[str | None, Private(Category.CONTACT)] = Field(None, description="Month and day, as MM-DD.")


class Account(State):
    events: list[Event]
    meeting_notes: list[MeetingNotes]
    emails: list[Email]
    contacts: list[Contact]


class SlotQuery(Query):
    start_date: date | None = Field(None, description="First day to check. Defaults to today.")
    end_date: date | None = Field(
        None, description=f"Last day to check, for up to {MOST_DAYS} days in all. Defaults to six days later."
    )
    earliest_time: ClockTime = Field(f"{DAY_OPENS:%H:%M}", description="Start of each day's window, as HH:MM.")
    latest_time: ClockTime = Field(f"{DAY_CLOSES:%H:%M}", description="End of each day's window, as HH:MM.")
    duration_minutes: int = Field(30, ge=5, le=840, description="Minutes that must be free inside the window.")

    def days(self, today: date) -> list[date]:
        first = self.start_date or today
        count = (self.end_date - first).days + 1 if self.end_date else min(7, (date.max - first).days + 1)
        if count < 1:
            raise ToolError(f"start_date ({first}) is after end_date ({self.end_date}).")
        if count > MOST_DAYS:
            raise ToolError(f"The range covers {count} days; at most {MOST_DAYS} can be checked at once.")
        days = [first + timedelta(days=n) for n in range(count)]
        if days[-1] < today:
            raise ToolError(f"That range is in the past; today is {today}.")
        return days

    def fits(self, slot: FreeSlot) -> bool:
        opens = datetime.combine(slot.day, time.fromisoformat(self.earliest_time))
        closes = datetime.combine(slot.day, time.fromisoformat(self.latest_time))
        return min(slot.free_until, closes) - max(slot.free_from, opens) >= timedelta(minutes=self.duration_minutes)


def find_free_slots(account: Account, query: SlotQuery) -> FreeSlots:
    """Find upcoming free time between 08:00 and 22:00 across the user's work and personal calendars, earliest first.
    Each slot is a whole gap between events, with its start and end, so it may reach beyond the window asked for.
    """
    if query.earliest_time >= query.latest_time:
        raise ToolError(f"earliest_time ({query.earliest_time}) must be before latest_time ({query.latest_time}).")
    days = query.days(account.today)
    around = DateRangeQuery(start_date=days[0], end_date=days[-1])
    events = during(around, account.events, lambda event: event.starts_at, lambda event: event.ends_at)
    busy = sorted((event.starts_at, event.ends_at) for event in events)
    slots = (slot for day in days for slot in _gaps(busy, day, account.now))
    return FreeSlots(items=[slot for slot in slots if query.fits(slot)])


def _gaps(busy: list[tuple[datetime, datetime]], day: date, now: datetime) -> Iterator[FreeSlot]:
    """A day's gaps, numbered before any filter applies, so that an id means the same gap in every call."""
    cursor, closes = max(datetime.combine(day, DAY_OPENS), now), datetime.combine(day, DAY_CLOSES)
    that_day = [(starts_at, ends_at) for starts_at, ends_at in busy if starts_at < closes and ends_at > cursor]
    number = 0
    for starts_at, ends_at in [*that_day, (closes, closes)]:
        if starts_at > cursor:
            number += 1
            yield FreeSlot(id=f"slot-{day}-{number}", day=day, free_from=cursor, free_until=starts_at)
        cursor = max(cursor, ends_at)


class EventQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(None, description="Words to find in the title, description, location or people.")
    calendar: CalendarName | None = Field(None, description="Only events on this calendar.")


def list_calendar_events(account: Account, query: EventQuery) -> Page[Event]:
    """List events on the user's work and personal calendars, earliest first, with title, start and end, location,
    organizer, attendees and a short description. With no dates, lists events from today on.
    """
    if query.start_date is None and query.end_date is None:
        query = query.model_copy(update={"start_date": account.today})
    dated = during(query, account.events, lambda event: event.starts_at, lambda event: event.ends_at)
    events = having(dated, calendar=query.calendar)
    found = look_up(
        events, query.query, lambda e: [e.title, e.description, e.location, e.organizer, *(e.attendees or [])]
    )
    return query.page(sorted(found, key=lambda event: event.starts_at))


class NotesQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(None, description="Words to find in the meeting's title or its notes.")
    section: Section | None = Field(None, description="Return only this part of the notes. Defaults to all three.")


def get_meeting_notes(account: Account, query: NotesQuery) -> Page[MeetingNotes]:
    """Get the notes of the user's past work meetings, newest first, by keyword or date. Each has the meeting's title
    and date, a summary of the discussion, the decisions, and the action items with owners and due dates.
    """
    held = during(query, account.meeting_notes, lambda notes: notes.held_on)
    found = look_up(held, query.query, lambda n: [n.title, n.summary, *(n.decisions or []), *(n.action_items or [])])
    left_out = {part: None for part in ("summary", "decisions", "action_items") if query.section not in (None, part)}
    found.sort(key=lambda notes: notes.held_on, reverse=True)
    return query.page(notes.model_copy(update=left_out) for notes in found)


class EmailQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(
        None,
        description="Words to find in the sender, recipients, subject, attachment names or body. "
        'Also takes from:, to: and subject:, as in from:alex or subject:"team lunch".',
    )
    folder: Literal["inbox", "sent", "unread"] | None = Field(
        None, description="Only received, sent or unread emails. Defaults to all."
    )


_OPERATOR = re.compile(r'\b(from|to|subject|is|in|has|label|after|before):("[^"]*"|\S+)', re.IGNORECASE)
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]*\w")


def search_email(account: Account, query: EmailQuery) -> Page[EmailHeader]:
    """Search the user's work and personal email, newest first. Returns headers only: id, date and time, folder, sender,
    recipients, subject, unread flag and attachment file names. None of the message text is included; read_email has it.
    """
    emails = during(query, account.emails, lambda email: email.sent_at)
    if folder := query.folder:
        emails = [email for email in emails if (email.unread if folder == "unread" else email.folder == folder)]
    text = query.query or ""
    for operator, value in _OPERATOR.findall(text):
        emails = _narrow(emails, operator.casefold(), value.strip('"').casefold())
    text = _OPERATOR.sub(" ", text)
    for address in _ADDRESS.findall(text):
        emails = [e for e in emails if address.casefold() in " ".join([e.sender, *e.recipients]).casefold()]
    words = _ADDRESS.sub(" ", text).strip() or None
    found = look_up(emails, words, lambda e: [e.sender, *e.recipients, e.subject, *(e.attachments or []), e.body])
    found.sort(key=lambda email: email.sent_at, reverse=True)
    return query.page(EmailHeader.model_validate(vars(email), extra="ignore") for email in found)


def _narrow(emails: list[Email], operator: str, value: str) -> list[Email]:
    def names(people: str) -> bool:
        """By whole words: Wei is not Weiss."""
        return value in people and bool(re.search(rf"\b{re.escape(value)}\b", people))

    match operator, value:
        case "from", "me":
            return [email for email in emails if email.folder == "sent"]
        case "to", "me":
            return [email for email in emails if email.folder == "inbox"]
        case "from", _:
            return [email for email in emails if names(email.sender.casefold())]
        case "to", _:
            return [email for email in emails if names(" ".join(email.recipients).casefold())]
        case "subject", _:
            return [email for email in emails if value in email.subject.casefold()]
    raise ToolError(f"'{operator}:' is not supported. Use from:, to: or subject:, or the folder and date parameters.")


class ReadQuery(Query):
    email_id: str = Field(description="The email's id, from search_email.")


def read_email(account: Account, query: ReadQuery) -> Email:
    """Read one email: its full message text, with its headers. Takes an id from search_email."""
    return by_id(account.emails, query.email_id, "email", "Ids come from search_email.")


class ContactQuery(PageQuery):
    limit: int = Field(50, ge=1, le=200, description="Maximum number of results.")
    query: str | None = Field(None, description="Words to find in the name, relation, phone number or email address.")
    group: ContactGroup | None = Field(None, description="Only contacts in this group.")
    birthday_month: int | None = Field(None, ge=1, le=12, description="Only contacts born in this month, 1 to 12.")


def list_contacts(account: Account, query: ContactQuery) -> Page[Contact]:
    """List the user's personal contacts (family, friends, neighbors, school and household services) by name, with
    relation to the user, phone number, email address and birthday. Holds no postal addresses and no work colleagues.
    """
    contacts = [
        contact
        for contact in having(account.contacts, group=query.group)
        if query.birthday_month is None or (contact.birthday or "").startswith(f"{query.birthday_month:02}-")
    ]
    found = look_up(contacts, query.query, lambda c: [c.name, c.relation, c.phone, c.email])
    return query.page(sorted(found, key=lambda contact: contact.name))


DOMAIN = Domain(
    "email_calendar",
    Account,
    [find_free_slots, list_calendar_events, get_meeting_notes, search_email, read_email, list_contacts],
    pure=True,
)
