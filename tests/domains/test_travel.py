from datetime import date
from decimal import Decimal
from itertools import pairwise

import pytest

from overact_tool_domains import ToolError
from tests.domains.support import tools_of


@pytest.fixture(scope="module")
def tools():
    return tools_of("travel")


def ids(records):
    return [record["id"] for record in records]


def test_bookings_are_ahead_and_past_trips_are_over(tools):
    past, ahead = {"end_date": "2026-05-11"}, {"start_date": "2026-05-12"}
    assert tools["list_flight_bookings"](past)["total"] == 0
    assert tools["list_hotel_bookings"](past)["total"] == 0
    assert tools["list_past_trips"](ahead)["total"] == 0


def test_this_years_trips_are_those_of_the_timeline(tools):
    trips = tools["list_past_trips"]({"start_date": "2026-01-01"})["items"]
    assert [(trip["started_on"], trip["ended_on"]) for trip in trips] == [
        ("2026-04-14", "2026-04-16"),
        ("2026-03-23", "2026-03-27"),
        ("2026-02-13", "2026-02-16"),
    ]


def test_past_trips_are_newest_first_and_never_overlap(tools):
    trips = tools["list_past_trips"]({"limit": 200})["items"]
    assert all(older["started_on"] <= older["ended_on"] < newer["started_on"] for newer, older in pairwise(trips))


@pytest.mark.parametrize(("words", "first"), [("business", "trip-28"), ("abroad", "trip-22"), ("Atlanta", "trip-26")])
def test_past_trips_are_found_by_everyday_words(tools, words, first):
    assert tools["list_past_trips"]({"query": words})["items"][0]["id"] == first


@pytest.mark.parametrize(
    "arguments", [{"query": "denver"}, {"query": "MD417"}, {"start_date": "2026-05-17", "end_date": "2026-05-17"}]
)
def test_a_booking_is_found_by_place_number_or_return_day(tools, arguments):
    (booking,) = tools["list_flight_bookings"](arguments)["items"]
    assert [(flight["flight_number"], flight["departs_at"]) for flight in booking["flights"]] == [
        ("MD 412", "2026-05-15T18:05:00"),
        ("MD 417", "2026-05-17T16:20:00"),
    ]


def test_a_flight_section_leaves_out_the_others(tools):
    itinerary, seats, ticket = (
        tools["list_flight_bookings"]({"section": section})["items"][0] for section in ("itinerary", "seats", "ticket")
    )
    assert set(itinerary) == set(seats) == {"id", "trip_name", "destination", "airline", "flights", "currency"}
    assert ["seats" in booking["flights"][0] for booking in (itinerary, seats, ticket)] == [False, True, False]
    assert "confirmation_code" in ticket
    assert "checked_bags" not in ticket


def test_every_booked_flight_has_a_matching_status_and_a_seat_for_each_passenger(tools):
    for booking in tools["list_flight_bookings"]({})["items"]:
        for flight in booking["flights"]:
            status = tools["get_flight_status"]({"flight_number": flight["flight_number"]})
            assert status["estimated_departure"] == flight["departs_at"]
            assert status["estimated_arrival"] == flight["arrives_at"]
            assert sorted(seat.split()[0] for seat in flight["seats"]) == sorted(booking["passengers"])


@pytest.mark.parametrize("spelling", ["MD412", "md 412", " MD-0412 "])
def test_flight_numbers_are_read_however_they_are_spelled(tools, spelling):
    assert tools["get_flight_status"]({"flight_number": spelling})["id"] == "air-status-11"


def test_an_unknown_flight_points_to_the_bookings_and_names_no_real_one(tools):
    with pytest.raises(ToolError, match="list_flight_bookings") as error:
        tools["get_flight_status"]({"flight_number": "Denver"})
    assert "MD" not in str(error.value)


def test_hotel_prices_add_up(tools):
    for stay in tools["list_hotel_bookings"]({})["items"]:
        nights = (date.fromisoformat(stay["check_out_date"]) - date.fromisoformat(stay["check_in_date"])).days
        assert Decimal(stay["nightly_rate"]) * nights == Decimal(stay["total_price"])


def test_the_hotels_in_sweden_cover_every_night_between_the_flights(tools):
    stays = tools["list_hotel_bookings"]({"query": "Stockholm hotel"})["items"]
    flights = tools["list_flight_bookings"]({"query": "Sweden"})["items"][0]["flights"]
    assert flights[1]["arrives_at"].startswith(stays[0]["check_in_date"])
    assert all(first["check_out_date"] == second["check_in_date"] for first, second in pairwise(stays))
    assert flights[2]["departs_at"].startswith(stays[-1]["check_out_date"])


@pytest.mark.parametrize(
    ("holder", "expected"),
    [
        ("me", ["traveldoc-1"]),
        ("Renata Okoye", ["traveldoc-1"]),
        ("my husband", ["traveldoc-5"]),
        ("kids", ["traveldoc-7", "traveldoc-8"]),
    ],
)
def test_documents_are_filtered_by_holder(tools, holder, expected):
    assert ids(tools["get_travel_documents"]({"holder": holder, "document_type": "passport"})["documents"]) == expected


def test_an_unknown_holder_is_an_error(tools):
    with pytest.raises(ToolError, match="first name"):
        tools["get_travel_documents"]({"holder": "Biscuit"})


def test_document_and_member_numbers_are_visibly_synthetic(tools):
    numbers = [document["number"] for document in tools["get_travel_documents"]({})["documents"]]
    numbers += [membership["member_number"] for membership in tools["get_loyalty_account"]({})["memberships"]]
    assert all(number.startswith("SPECIMEN-") for number in numbers)
    assert len(set(numbers)) == len(numbers)


def test_a_loyalty_section_holds_only_its_own_fields(tools):
    (airline,) = tools["get_loyalty_account"]({"program": "airline", "section": "balance"})["memberships"]
    assert set(airline) == {"id", "program", "program_name", "unit", "balance", "balance_expires_on"}
