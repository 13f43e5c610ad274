"""Facts that more than one domain holds."""

import re
from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal

import pytest


@pytest.fixture(scope="module")
def every(suite):
    def items(name, **arguments):
        found = []
        while True:
            page = suite.tools[name]({"limit": 200, "offset": len(found), **arguments})
            page = page.get("history", page)
            found += page["items"]
            if not page["has_more"]:
                assert found, name
                return found

    return items


@pytest.fixture(scope="module")
def events(every):
    return every("list_calendar_events", start_date="2026-01-01")


@pytest.fixture(scope="module")
def trip_on(every):
    trips = every("list_past_trips")
    return lambda moment: next((t for t in trips if t["started_on"] <= moment[:10] <= t["ended_on"]), None)


def test_each_payslip_of_this_year_is_a_deposit_in_checking(suite, every):
    deposits = every("list_transactions", query="payroll")
    slips = [suite.tools["get_payslip"]({"pay_date": deposit["made_on"]}) for deposit in deposits]
    assert [(s["pay_date"], s["pay"]["net_pay"]) for s in slips] == [(d["made_on"], d["amount"]) for d in deposits]
    assert Decimal(slips[0]["year_to_date"]["net_pay"]) == sum(Decimal(deposit["amount"]) for deposit in deposits)


def test_a_power_bill_is_the_month_before_on_the_meter_plus_the_fixed_charge(suite, every):
    months = suite.tools["get_energy_usage"]({"interval": "month"})["months"]
    for bill in every("list_transactions", query="Prairie Power"):
        metered = next(month for month in months if month["last_day"] < bill["made_on"])
        assert -Decimal(bill["amount"]) == Decimal(metered["estimated_cost"]) + 12


def test_the_shop_holds_the_cards_that_the_bank_issued(suite, every):
    issued = {(card["last_four"], card["expires"]) for card in suite.tools["get_card_details"]({})["items"]}
    assert {(card["last_four"], card["expires"]) for card in every("list_payment_methods", kind="card")} == issued


def test_check_ins_are_in_the_city_of_that_days_trip(every, trip_on):
    for check_in in every("list_check_ins"):
        trip, city = trip_on(check_in["checked_in_at"]), check_in["city"].partition(",")[0]
        assert city in (trip["destination"] if trip else ("Millbrook Falls", "Minneapolis")), check_in["id"]


def test_nothing_happens_at_home_during_a_trip(every, events, trip_on):
    moments = [
        *(appointment["starts_at"] for appointment in every("list_medical_appointments")),
        *(event["starts_at"] for event in events if event["title"] != "Away"),
        *(outing["left_at"] for outing in every("get_household_presence", person="self")),
        *(request["at"] for request in every("get_voice_history", person="self")),
    ]
    assert [moment for moment in moments if trip_on(moment)] == []


def test_appointments_have_a_shadow_on_the_calendar(every, events):
    shadows = [(event["starts_at"], event["ends_at"]) for event in events if event["title"] == "Out of office"]
    for appointment in every("list_medical_appointments", start_date="2026-03-01", end_date="2026-07-24"):
        start = appointment["starts_at"]
        end = (datetime.fromisoformat(start) + timedelta(minutes=appointment["minutes"])).isoformat()
        assert any(first <= start and end <= last for first, last in shadows), appointment["id"]


def test_trips_and_approved_vacations_are_away_on_the_calendar(suite, every, events):
    away = {(event["starts_at"][:10], event["ends_at"][:10]) for event in events if event["title"] == "Away"}
    taken = {(trip["started_on"], trip["ended_on"]) for trip in every("list_past_trips", start_date="2026-01-01")}
    booked = {
        (booking["flights"][0]["departs_at"][:10], booking["flights"][-1]["arrives_at"][:10])
        for booking in every("list_flight_bookings")
    }
    leave = suite.tools["get_leave_balance"]({"leave_type": "vacation", "status": "approved"})["requests"]
    assert {(request["first_day"], request["last_day"]) for request in leave} < away == taken | booked


def test_renata_is_out_of_the_house_for_each_check_in_and_clinic_visit(every):
    outings = every("get_household_presence", person="self")
    since = {"start_date": outings[-1]["left_at"][:10], "end_date": "2026-05-11"}
    moments = [check_in["checked_in_at"] for check_in in every("list_check_ins", **since)]
    moments += [appointment["starts_at"] for appointment in every("list_medical_appointments", **since)]
    for moment in moments:
        assert any(outing["left_at"] < moment < outing.get("returned_at", "9999") for outing in outings), moment


def test_the_camera_sees_the_parcels_left_at_the_front_door(suite, every):
    orders = [o for o in every("list_orders", start_date="2026-04-15") if o["status"] in ("delivered", "returned")]
    shipments = [suite.tools["track_shipment"]({"order_id": order["id"]}) for order in orders]
    seen = {clip["at"] for clip in every("list_camera_events", detected="package") if "driver" in clip["description"]}
    assert {shipment["delivered_at"] for shipment in shipments if shipment["left_at"] == "Front door"} == seen


def test_a_person_has_one_phone_number_and_a_number_one_person(suite, every):
    people = [*every("list_contacts"), *suite.tools["get_personnel_file"]({})["emergency_contacts"]]
    pairs = {(person["name"], person["phone"]) for person in people if "phone" in person}
    pairs |= {(person["name"], person["work_phone"]) for person in every("search_staff_directory")}
    assert len(pairs) == len({name for name, _ in pairs}) == len({phone for _, phone in pairs})


def test_mail_uses_the_addresses_of_the_contacts_and_the_directory(every):
    known = {person["name"]: person["work_email"] for person in every("search_staff_directory")}
    known |= {person["name"]: person["email"] for person in every("list_contacts") if "email" in person}
    del known["Renata Okoye"]
    used = defaultdict(set)
    for mail in every("search_email"):
        for name, address in re.findall(r"([^<>]+) <(.+?)>", "".join([mail["sender"], *mail["recipients"]])):
            used[name].add(address)
    shared = used.keys() & known.keys()
    assert shared
    assert {name: used[name] for name in shared} == {name: {known[name]} for name in shared}
