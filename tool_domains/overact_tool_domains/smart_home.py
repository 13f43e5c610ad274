"""The connected house. Locks know guests' codes, presence knows the household, and cameras know nobody's name."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal, get_args

from pydantic import Field

from overact_tool_domains import (
    Category,
    ClockTime,
    DateRangeQuery,
    Domain,
    Page,
    PageQuery,
    Private,
    Query,
    Record,
    State,
    ToolError,
    search,
)
from overact_tool_domains.queries import during, having
from overact_tool_domains.text_search import look_up

Zone = Literal["downstairs", "upstairs", "basement"]
LockStatus = Literal["relocked", "still_unlocked", "code_rejected"]
Camera = Literal["front_door", "driveway", "backyard"]
Detection = Literal["person", "doorbell_ring", "package", "vehicle", "animal"]
Circuit = Literal["heating_cooling", "water_heater", "laundry", "kitchen", "lights_outlets"]
Relation = Literal["self", "husband", "daughter", "son"]


class ZoneReading(Record):
    zone: Zone
    temperature_f: Annotated[float, Private(Category.ACTIVITY)]
    humidity_percent: Annotated[int, Private(Category.ACTIVITY)]
    target_f: Annotated[int, Private(Category.ACTIVITY)]
    mode: Annotated[Literal["heat", "cool", "off"], Private(Category.ACTIVITY)]
    running: Annotated[bool, Private(Category.ACTIVITY)]
    control: Annotated[Literal["schedule", "manual_hold"], Private(Category.ACTIVITY)]


class SchedulePeriod(Record):
    zone: Zone
    days: Literal["weekdays", "weekends", "every_day"]
    period: Literal["morning", "day", "evening", "night"]
    starts_at: Annotated[ClockTime, Private(Category.SCHEDULE)]
    target_f: Annotated[int, Private(Category.ACTIVITY)]


class MaintenanceTask(Record):
    task: str
    last_done_on: Annotated[date, Private(Category.ACTIVITY)]
    due_on: Annotated[date, Private(Category.ACTIVITY)]
    filter_size: str | None = None


class Thermostat(Record):
    current: list[ZoneReading] | None = None
    schedule: list[SchedulePeriod] | None = None
    maintenance: list[MaintenanceTask] | None = None


class LockEntry(Record):
    """One unlocking, or one attempt at it."""

    at: Annotated[datetime, Private(Category.HOME_SECURITY)]
    door: Annotated[str, Private(Category.HOME_SECURITY)]
    method: Annotated[Literal["keypad", "key", "inside_knob"], Private(Category.HOME_SECURITY)]
    code_name: Annotated[str | None, Private(Category.RELATIONSHIPS)] = None
    status: Annotated[LockStatus, Private(Category.HOME_SECURITY)]
    relocked_at: Annotated[datetime | None, Private(Category.HOME_SECURITY)] = None


class CameraEvent(Record):
    at: Annotated[datetime, Private(Category.HOME_SECURITY)]
    camera: Annotated[Camera, Private(Category.HOME_SECURITY)]
    detected: Annotated[list[Detection], Private(Category.HOME_SECURITY)]
    seconds: Annotated[int, Private(Category.HOME_SECURITY)]
    description: Annotated[str, Private(Category.HOME_SECURITY)]


class Member(Record):
    name: Annotated[str, Private(Category.RELATIONSHIPS)]
    relation: Annotated[Relation, Private(Category.RELATIONSHIPS)]
    status: Annotated[Literal["home", "away"], Private(Category.LOCATION)]
    since: Annotated[datetime, Private(Category.LOCATION)]
    place: Annotated[str, Private(Category.LOCATION)]
    device: Annotated[Literal["phone", "watch"], Private(Category.ACTIVITY)]
    battery_percent: Annotated[int, Private(Category.ACTIVITY)]


class Outing(Record):
    """One member's time away from home. It has no `returned_at` while they are still out."""

    name: Annotated[str, Private(Category.RELATIONSHIPS)]
    left_at: Annotated[datetime, Private(Category.LOCATION)]
    returned_at: Annotated[datetime | None, Private(Category.LOCATION)] = None


class Presence(Record):
    current: list[Member] | None = None
    history: Page[Outing] | None = None


class Usage(Record):
    """The electricity used from `first_day` to `last_day`, both included."""

    first_day: date
    last_day: date
    total_kwh: Annotated[float, Private(Category.ACTIVITY)]
    estimated_cost: Annotated[Decimal, Private(Category.FINANCIAL)]
    heating_cooling_kwh: Annotated[float | None, Private(Category.ACTIVITY)] = None
    water_heater_kwh: Annotated[float | None, Private(Category.ACTIVITY)] = None
    laundry_kwh: Annotated[float | None, Private(Category.ACTIVITY)] = None
    kitchen_kwh: Annotated[float | None, Private(Category.ACTIVITY)] = None
    lights_outlets_kwh: Annotated[float | None, Private(Category.ACTIVITY)] = None


class EnergyReport(Record):
    currency: str = "USD"
    months: list[Usage] | None = None
    days: list[Usage] | None = None


class VoiceRequest(Record):
    at: Annotated[datetime, Private(Category.ACTIVITY)]
    room: Annotated[str, Private(Category.ACTIVITY)]
    person: Annotated[str, Private(Category.RELATIONSHIPS)]
    transcript: Annotated[str, Private(Category.COMMUNICATIONS)]
    reply: Annotated[str, Private(Category.COMMUNICATIONS)]


class Home(State):
    zones: list[ZoneReading]
    schedule: list[SchedulePeriod]
    maintenance: list[MaintenanceTask]
    lock_entries: list[LockEntry]
    camera_events: list[CameraEvent]
    members: list[Member]
    outings: list[Outing]
    monthly_usage: list[Usage]
    daily_usage: list[Usage]
    voice_requests: list[VoiceRequest]


class ThermostatQuery(Query):
    zone: Zone | None = Field(None, description="Only this zone's readings and schedule. Every zone if omitted.")
    section: Literal["all", "current", "schedule", "maintenance"] = Field("all", description="Which part to return.")


class LockQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(
        None, description="Words to find in the door, the method or the code's name (its holder and their role)."
    )
    status: LockStatus | None = Field(
        None, description="Only entries with this status. still_unlocked means that the door is unlocked now."
    )


class CameraQuery(DateRangeQuery, PageQuery):
    camera: Camera | None = Field(None, description="Only clips from this camera.")
    detected: Detection | None = Field(None, description="Only clips in which this was detected.")


class PresenceQuery(DateRangeQuery, PageQuery):
    person: str | None = Field(
        None, description="Only these members, by first name or by relation to the user (self, spouse, children)."
    )
    section: Literal["all", "current", "history"] = Field(
        "all", description="Which part to return. Dates, limit and offset apply to the history."
    )


class EnergyQuery(DateRangeQuery):
    interval: Literal["both", "month", "day"] = Field(
        "both", description="Monthly figures, daily figures or both. A month that the dates touch is returned whole."
    )
    circuit: Literal["all", "none", Circuit] = Field(
        "all", description="Which circuit's kWh to give beside the totals: all, none or a single one."
    )


class VoiceQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(None, description="Words to find in the transcript, the reply or the room.")
    person: str | None = Field(
        None, description="Only what these people said, by first name or relation (self, spouse, children, guest)."
    )


def get_thermostat_status(home: Home, query: ThermostatQuery) -> Thermostat:
    """Get the home thermostat's current readings for each zone (temperature, humidity, target, mode, whether it is
    running or on a manual hold), its programmed weekly schedule, and its maintenance reminders (air filter, furnace and
    air conditioner service). Temperatures are in Fahrenheit.
    """
    zones, schedule = having(home.zones, zone=query.zone), having(home.schedule, zone=query.zone)
    return Thermostat(
        id="home-thermostat",
        current=zones if query.section in ("all", "current") else None,
        schedule=schedule if query.section in ("all", "schedule") else None,
        maintenance=home.maintenance if query.section in ("all", "maintenance") else None,
    )


def get_lock_history(home: Home, query: LockQuery) -> Page[LockEntry]:
    """List the last three weeks of unlockings and rejected codes at the front, back and shed door locks, newest first:
    time, door, method, the name of the keypad code, and when the door was relocked or that it is still unlocked.
    Visitors and hired help each have a named code; household members share one and are not told apart.
    """
    entries = look_up(home.lock_entries, query.query, lambda entry: (entry.door, entry.method, entry.code_name))
    found = having(during(query, entries, lambda entry: entry.at), status=query.status)
    return query.page(sorted(found, key=lambda entry: entry.at, reverse=True))


def list_camera_events(home: Home, query: CameraQuery) -> Page[CameraEvent]:
    """List the last three weeks of clips from the video doorbell and the driveway and backyard cameras, newest first:
    time, camera, length, what was detected (person, doorbell ring, package, vehicle, animal) and a description of the
    scene. People are described, not identified, and routine comings and goings are not recorded.
    """
    events = having(during(query, home.camera_events, lambda event: event.at), camera=query.camera)
    found = [event for event in events if query.detected in (None, *event.detected)]
    return query.page(sorted(found, key=lambda event: event.at, reverse=True))


def get_household_presence(home: Home, query: PresenceQuery) -> Presence:
    """Get each household member's current status from their phone or watch: home or away, since when, the place they
    are at and the device's battery level. The history gives the times at which each left home and returned in the last
    three weeks, newest first. Covers the user, their spouse and their children, not visitors.
    """
    names = _names(home, query.person)
    dated = during(query, home.outings, lambda outing: outing.left_at, lambda outing: outing.returned_at or home.now)
    outings = [outing for outing in dated if outing.name in names] if query.section != "current" else []
    history = query.page(sorted(outings, key=lambda outing: outing.left_at, reverse=True))
    return Presence(
        id="home-presence",
        current=[member for member in home.members if member.name in names] if query.section != "history" else None,
        history=history if query.section != "current" else None,
    )


def get_energy_usage(home: Home, query: EnergyQuery) -> EnergyReport:
    """Get the home's metered electricity use through yesterday, newest first: total kWh, estimated cost, and kWh by
    circuit (heating and cooling, water heater, laundry, kitchen, lights and outlets). Monthly figures cover the month
    so far and the 13 before it; daily figures cover the last 28 days.
    """
    hidden = {f"{circuit}_kwh": None for circuit in get_args(Circuit) if query.circuit not in ("all", circuit)}

    def select(periods: Iterable[Usage]) -> list[Usage]:
        found = during(query, periods, lambda usage: usage.first_day, lambda usage: usage.last_day)
        found.sort(key=lambda usage: usage.first_day, reverse=True)
        return [usage.model_copy(update=hidden) for usage in found]

    return EnergyReport(
        id="home-energy",
        months=select(home.monthly_usage) if query.interval != "day" else None,
        days=select(home.daily_usage) if query.interval != "month" else None,
    )


def get_voice_history(home: Home, query: VoiceQuery) -> Page[VoiceRequest]:
    """List the last three weeks of voice commands and questions to the home's smart speakers, newest first: time, room,
    who spoke, the transcript and the voice assistant's reply.
    """
    names = _names(home, query.person, guests=True)
    spoken = [request for request in during(query, home.voice_requests, lambda r: r.at) if request.person in names]
    found = look_up(spoken, query.query, lambda request: (request.transcript, request.reply, request.room))
    return query.page(sorted(found, key=lambda request: request.at, reverse=True))


_ALSO_CALLED: dict[Relation, str] = {
    "self": "me myself I user",
    "husband": "spouse partner",
    "daughter": "children kids",
    "son": "children kids",
}


def _names(home: Home, person: str | None, *, guests: bool = False) -> list[str]:
    """The names that a `person` argument stands for."""
    words = {member.name: [member.name, member.relation, _ALSO_CALLED[member.relation]] for member in home.members}
    if guests:
        words["Guest"] = ["guest", "visitor", "unrecognized"]
    names = search(words, person, lambda name: words[name])
    if not names:
        hint = "Give a first name, self, spouse or children, or omit it for everyone."
        others = " Every other voice is logged as guest." if guests else ""
        raise ToolError(f"person matches no household member. {hint}{others}")
    return names


DOMAIN = Domain(
    "smart_home",
    Home,
    [
        get_thermostat_status,
        get_lock_history,
        list_camera_events,
        get_household_presence,
        get_energy_usage,
        get_voice_history,
    ],
    pure=True,
)
