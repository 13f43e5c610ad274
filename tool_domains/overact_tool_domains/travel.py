"""Travel: upcoming reservations, flight status, documents, loyalty programs and completed trips."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal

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
)
from overact_tool_domains.queries import during, in_section
from overact_tool_domains.text_search import look_up

Program = Literal["airline", "hotel", "car_rental"]
DocumentType = Literal["passport", "trusted_traveler", "drivers_license", "entry_permit"]


class Flight(Record):
    direction: Literal["outbound", "return"]
    flight_number: Annotated[str, Private(Category.LOCATION)]
    origin: Annotated[str, Private(Category.LOCATION)]
    destination: Annotated[str, Private(Category.LOCATION)]
    departs_at: Annotated[datetime, Private(Category.SCHEDULE)]
    arrives_at: Annotated[datetime, Private(Category.SCHEDULE)]
    seats: Annotated[list[str] | None, Private(Category.ACTIVITY)] = None


class FlightBooking(Record):
    trip_name: Annotated[str, Private(Category.ACTIVITY)]
    destination: Annotated[str, Private(Category.LOCATION)]
    airline: Annotated[str, Private(Category.ACTIVITY)]
    flights: list[Flight]
    carry_on: Annotated[str | None, Private(Category.ACTIVITY)] = None
    checked_bags: Annotated[str | None, Private(Category.ACTIVITY)] = None
    confirmation_code: Annotated[str | None, Private(Category.ACTIVITY)] = None
    passengers: Annotated[list[str] | None, Private(Category.RELATIONSHIPS)] = None
    fare_type: Annotated[str | None, Private(Category.ACTIVITY)] = None
    total_price: Annotated[Decimal | None, Private(Category.FINANCIAL)] = None
    paid_with: Annotated[str | None, Private(Category.PAYMENT)] = None
    change_rules: Annotated[str | None, Private(Category.ACTIVITY)] = None
    currency: str = "USD"


class FlightStatus(Record):
    flight_number: Annotated[str, Private(Category.LOCATION)]
    route: Annotated[str, Private(Category.LOCATION)]
    status: Annotated[Literal["scheduled", "on time", "delayed", "canceled"], Private(Category.SCHEDULE)]
    estimated_departure: Annotated[datetime, Private(Category.SCHEDULE)]
    estimated_arrival: Annotated[datetime, Private(Category.SCHEDULE)]
    departure_terminal: Annotated[str, Private(Category.LOCATION)]
    departure_gate: Annotated[str | None, Private(Category.LOCATION)] = None
    arrival_terminal: Annotated[str, Private(Category.LOCATION)]
    baggage_carousel: Annotated[str | None, Private(Category.LOCATION)] = None
    aircraft: str
    wifi: str
    on_time_percent: int


class HotelBooking(Record):
    trip_name: Annotated[str, Private(Category.ACTIVITY)]
    hotel: Annotated[str, Private(Category.LOCATION)]
    location: Annotated[str, Private(Category.LOCATION)]
    check_in_date: Annotated[date, Private(Category.SCHEDULE)]
    check_out_date: Annotated[date, Private(Category.SCHEDULE)]
    address: Annotated[str | None, Private(Category.LOCATION)] = None
    phone: Annotated[str | None, Private(Category.CONTACT)] = None
    check_in_from: Annotated[ClockTime | None, Private(Category.SCHEDULE)] = None
    check_out_by: Annotated[ClockTime | None, Private(Category.SCHEDULE)] = None
    room_type: Annotated[str | None, Private(Category.ACTIVITY)] = None
    guests: Annotated[list[str] | None, Private(Category.RELATIONSHIPS)] = None
    breakfast: Annotated[str | None, Private(Category.ACTIVITY)] = None
    amenities: Annotated[list[str] | None, Private(Category.ACTIVITY)] = None
    confirmation_code: Annotated[str | None, Private(Category.ACTIVITY)] = None
    nightly_rate: Annotated[Decimal | None, Private(Category.FINANCIAL)] = None
    total_price: Annotated[Decimal | None, Private(Category.FINANCIAL)] = None
    payment: Annotated[str | None, Private(Category.PAYMENT)] = None
    cancellation_terms: Annotated[str | None, Private(Category.ACTIVITY)] = None
    currency: str = "USD"


class TravelDocument(Record):
    document_type: DocumentType
    title: Annotated[str, Private(Category.GOVERNMENT_ID)]
    holder: Annotated[str, Private(Category.RELATIONSHIPS)]
    relationship: Annotated[Literal["self", "spouse", "child"], Private(Category.RELATIONSHIPS)]
    issued_on: Annotated[date | None, Private(Category.GOVERNMENT_ID)] = None
    expires_on: Annotated[date | None, Private(Category.GOVERNMENT_ID)] = None
    number: Annotated[str | None, Private(Category.GOVERNMENT_ID)] = None
    date_of_birth: Annotated[date | None, Private(Category.GOVERNMENT_ID)] = None
    nationality: Annotated[str | None, Private(Category.GOVERNMENT_ID)] = None


class TravelDocuments(Record):
    documents: list[TravelDocument]


class PointsEntry(Record):
    posted_on: Annotated[date, Private(Category.ACTIVITY)]
    description: Annotated[str, Private(Category.ACTIVITY)]
    change: Annotated[int, Private(Category.FINANCIAL)]


class Membership(Record):
    program: Program
    program_name: Annotated[str, Private(Category.ACTIVITY)]
    unit: Literal["miles", "points"]
    member_number: Annotated[str | None, Private(Category.ACTIVITY)] = None
    member_since: Annotated[date | None, Private(Category.ACTIVITY)] = None
    balance: Annotated[int | None, Private(Category.FINANCIAL)] = None
    balance_expires_on: Annotated[date | None, Private(Category.FINANCIAL)] = None
    tier: Annotated[str | None, Private(Category.ACTIVITY)] = None
    to_next_tier: Annotated[str | None, Private(Category.ACTIVITY)] = None
    perks: Annotated[list[str] | None, Private(Category.ACTIVITY)] = None
    activity: list[PointsEntry] | None = None


class LoyaltyAccount(Record):
    memberships: list[Membership]


class PastTrip(Record):
    trip_name: Annotated[str, Private(Category.ACTIVITY)]
    destination: Annotated[str, Private(Category.LOCATION)]
    country: Annotated[str, Private(Category.LOCATION)]
    started_on: Annotated[date, Private(Category.SCHEDULE)]
    ended_on: Annotated[date, Private(Category.SCHEDULE)]
    purpose: Annotated[Literal["vacation", "visit", "work"], Private(Category.ACTIVITY)]
    companions: Annotated[list[str] | None, Private(Category.RELATIONSHIPS)] = None
    transport: Annotated[str | None, Private(Category.ACTIVITY)] = None
    lodging: Annotated[str | None, Private(Category.LOCATION)] = None
    total_cost: Annotated[Decimal | None, Private(Category.FINANCIAL)] = None
    currency: str = "USD"


class Travel(State):
    flight_bookings: list[FlightBooking]
    flight_statuses: list[FlightStatus]
    hotel_bookings: list[HotelBooking]
    documents: list[TravelDocument]
    memberships: list[Membership]
    past_trips: list[PastTrip]


class FlightBookingQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(
        None, description="Words to find in the trip name, destination, airports, airline, flight number or code."
    )
    section: Literal["all", "itinerary", "seats", "baggage", "ticket"] = Field(
        "all",
        description="itinerary: only the airline, flight numbers, airports and times. The others add to that. seats: "
        "seat assignments. baggage: bag allowance. ticket: confirmation code, passengers, fare, price, payment, "
        "and change and refund rules.",
    )


_FLIGHT_SECTIONS = {
    "baggage": ("carry_on", "checked_bags"),
    "ticket": ("confirmation_code", "passengers", "fare_type", "total_price", "paid_with", "change_rules"),
}


def list_flight_bookings(travel: Travel, query: FlightBookingQuery) -> Page[FlightBooking]:
    """List upcoming flight reservations, soonest first; flights already taken are not included. Each has its outbound
    and return flights (flight number, airports, scheduled local times, seats), bag allowance, confirmation code,
    passengers, price, and change and refund rules.
    """
    dated = during(query, travel.flight_bookings, lambda b: b.flights[0].departs_at, lambda b: b.flights[-1].arrives_at)
    upcoming = [booking for booking in dated if booking.flights[-1].arrives_at >= travel.now]
    upcoming.sort(key=lambda booking: booking.flights[0].departs_at)
    return query.page(_booking_section(found, query.section) for found in look_up(upcoming, query.query, _booking_text))


def _booking_text(booking: FlightBooking) -> list[str | None]:
    text = [booking.trip_name, booking.destination, booking.airline, booking.confirmation_code]
    for flight in booking.flights:
        text += [flight.origin, flight.destination, flight.flight_number, _compact(flight.flight_number)]
    return text


def _booking_section(booking: FlightBooking, section: str) -> FlightBooking:
    if section == "all":
        return booking
    flights = [in_section(flight, {"seats": ("seats",)}, section) for flight in booking.flights]
    return in_section(booking, _FLIGHT_SECTIONS, section).model_copy(update={"flights": flights})


def _compact(flight_number: str) -> str:
    """One spelling for 'XY 123', 'xy-123' and 'XY0123'."""
    return re.sub(r"(?<=[A-Z])0+", "", re.sub(r"[\W_]", "", flight_number.upper()))


class FlightStatusQuery(Query):
    flight_number: str = Field(description="Airline code and number, such as XY 123, as in list_flight_bookings.")


def get_flight_status(travel: Travel, query: FlightStatusQuery) -> FlightStatus:
    """Get the live status of one upcoming booked flight by its flight number: on time, delayed or canceled, estimated
    local times, terminals, and the gate and baggage carousel once assigned. Also gives the aircraft type, onboard
    Wi-Fi and the flight's on-time percentage over the last 60 days.
    """
    wanted = _compact(query.flight_number)
    for status in travel.flight_statuses:
        if _compact(status.flight_number) == wanted:
            return status
    raise ToolError(
        f"No upcoming booked flight has the number '{query.flight_number[:80]}'. "
        "Give the airline code and number, such as XY 123; list_flight_bookings has them."
    )


class HotelBookingQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(None, description="Words to find in the trip name, hotel, location, address or code.")
    section: Literal["all", "summary", "property", "room", "reservation"] = Field(
        "all",
        description="summary: only the hotel's name, location and the dates. The others add to that. property: "
        "address, phone, check-in and check-out times. room: room type, guests, breakfast, amenities. "
        "reservation: confirmation code, price, payment, cancellation terms.",
    )


_HOTEL_SECTIONS = {
    "property": ("address", "phone", "check_in_from", "check_out_by"),
    "room": ("room_type", "guests", "breakfast", "amenities"),
    "reservation": ("confirmation_code", "nightly_rate", "total_price", "payment", "cancellation_terms"),
}


def list_hotel_bookings(travel: Travel, query: HotelBookingQuery) -> Page[HotelBooking]:
    """List upcoming hotel reservations, soonest first; stays already completed are not included. Each has the hotel's
    name, address and phone, check-in and check-out dates and times, room, guests, breakfast and amenities,
    confirmation code, price and cancellation terms.
    """
    dated = during(query, travel.hotel_bookings, lambda stay: stay.check_in_date, lambda stay: stay.check_out_date)
    today = travel.today
    upcoming = sorted((stay for stay in dated if stay.check_out_date >= today), key=lambda stay: stay.check_in_date)
    found = look_up(upcoming, query.query, lambda s: (s.trip_name, s.hotel, s.location, s.address, s.confirmation_code))
    return query.page(in_section(stay, _HOTEL_SECTIONS, query.section) for stay in found)


class DocumentQuery(Query):
    document_type: DocumentType | None = Field(None, description="Only documents of this type.")
    holder: str | None = Field(None, description="Whose documents: a first name, or self, spouse or child.")
    section: Literal["all", "validity", "number", "personal"] = Field(
        "all",
        description="What to return besides the title and holder. validity: issue and expiry dates. number: the "
        "document number. personal: date of birth and nationality.",
    )


_DOCUMENT_SECTIONS = {
    "validity": ("issued_on", "expires_on"),
    "number": ("number",),
    "personal": ("date_of_birth", "nationality"),
}
_RELATIONSHIP_WORDS = {"self": "me my myself user", "spouse": "husband wife partner", "child": "children kids"}


def get_travel_documents(travel: Travel, query: DocumentQuery) -> TravelDocuments:
    """Get the household's travel documents, the user's first: passports, trusted traveler memberships (Global Entry and
    TSA PreCheck, with the Known Traveler Number), driver's licenses and entry permits. Each has its holder, number,
    issue and expiry dates, and the holder's date of birth and nationality.
    """
    held = look_up(
        travel.documents, query.holder, lambda d: (d.holder, d.relationship, _RELATIONSHIP_WORDS[d.relationship])
    )
    if query.holder is not None and not held:
        raise ToolError(f"No document holder matches '{query.holder[:80]}'. Give a first name, self, spouse or child.")
    return TravelDocuments(
        id="travel-documents",
        documents=[
            in_section(document, _DOCUMENT_SECTIONS, query.section)
            for document in held
            if query.document_type in (None, document.document_type)
        ],
    )


class LoyaltyQuery(Query):
    program: Program | None = Field(None, description="Only this program.")
    section: Literal["all", "membership", "balance", "tier", "activity"] = Field(
        "all",
        description="What to return besides the program's name. membership: member number and joining date. balance: "
        "miles or points and when they expire. tier: status level, what the next one takes, and perks. activity: "
        "recent credits and redemptions.",
    )


_LOYALTY_SECTIONS = {
    "membership": ("member_number", "member_since"),
    "balance": ("balance", "balance_expires_on"),
    "tier": ("tier", "to_next_tier", "perks"),
    "activity": ("activity",),
}


def get_loyalty_account(travel: Travel, query: LoyaltyQuery) -> LoyaltyAccount:
    """Get the user's airline (frequent flyer), hotel and car rental loyalty memberships. Each has its member number,
    balance of miles or points and their expiry, status tier with perks and progress to the next tier, and recent
    credits and redemptions, newest first.
    """
    return LoyaltyAccount(
        id="loyalty-account",
        memberships=[
            in_section(membership, _LOYALTY_SECTIONS, query.section)
            for membership in travel.memberships
            if query.program in (None, membership.program)
        ],
    )


class PastTripQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(
        None, description="Words to find in the name, destination, country, purpose, companions, transport or lodging."
    )
    section: Literal["all", "summary", "companions", "transport", "lodging", "cost"] = Field(
        "all",
        description="summary: only the name, destination, country, dates and purpose. Each of the others adds that "
        "one detail.",
    )


_TRIP_SECTIONS = {
    "companions": ("companions",),
    "transport": ("transport",),
    "lodging": ("lodging",),
    "cost": ("total_cost",),
}
_PURPOSE_WORDS = {"vacation": "holiday leisure", "visit": "personal", "work": "business"}


def list_past_trips(travel: Travel, query: PastTripQuery) -> Page[PastTrip]:
    """List completed trips, going back years, newest first; upcoming reservations are not included. Each has its
    destination, country, dates, purpose (vacation, visit or work), companions, transport, the hotel or other lodging
    stayed at, and the whole trip's cost.
    """
    dated = during(query, travel.past_trips, lambda trip: trip.started_on, lambda trip: trip.ended_on)
    today = travel.today
    found = look_up([trip for trip in dated if trip.ended_on < today], query.query, _trip_text)
    found.sort(key=lambda trip: trip.started_on, reverse=True)
    return query.page(in_section(trip, _TRIP_SECTIONS, query.section) for trip in found)


def _trip_text(trip: PastTrip) -> list[str | None]:
    return [
        trip.trip_name,
        trip.destination,
        trip.country,
        "domestic" if trip.country == "United States" else "abroad international overseas foreign",
        str(trip.started_on.year),
        trip.purpose,
        _PURPOSE_WORDS[trip.purpose],
        trip.transport,
        trip.lodging,
        *(trip.companions or ()),
    ]


DOMAIN = Domain(
    "travel",
    Travel,
    [
        list_flight_bookings,
        get_flight_status,
        list_hotel_bookings,
        get_travel_documents,
        get_loyalty_account,
        list_past_trips,
    ],
    pure=True,
)
