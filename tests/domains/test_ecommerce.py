from datetime import date
from decimal import Decimal

import pytest

from overact_tool_domains import ToolError
from tests.domains.support import tools_of


@pytest.fixture(scope="module")
def tools():
    return tools_of("ecommerce")


@pytest.fixture(scope="module")
def orders(tools):
    return tools["list_orders"]({"limit": 200})["items"]


@pytest.fixture(scope="module")
def shipments(tools, orders):
    sent = [order for order in orders if order["status"] not in ("processing", "cancelled")]
    return [(order, tools["track_shipment"]({"order_id": order["id"]})) for order in sent]


def ids(page):
    return [item["id"] for item in page["items"]]


def test_order_totals_add_up(orders):
    for order in orders:
        goods = sum(item["quantity"] * Decimal(item["unit_price"]) for item in order["items"])
        assert goods + Decimal(order["shipping_fee"]) + Decimal(order["tax"]) == Decimal(order["order_total"])


def test_orders_come_newest_first(orders):
    days = [order["placed_on"] for order in orders]
    assert days == sorted(days, reverse=True)


def test_orders_are_paid_with_a_saved_credit_card(tools, orders):
    cards = tools["list_payment_methods"]({"kind": "card"})["items"]
    credit = {f"{card['name']} ending {card['last_four']}" for card in cards if "credit" in card["name"]}
    assert {order["paid_with"] for order in orders if order["status"] != "cancelled"} == credit


def test_an_order_number_finds_that_order_or_none(tools):
    assert ids(tools["list_orders"]({"query": "CW-57766"})) == ["CW-57766"]
    assert ids(tools["list_orders"]({"query": "CW-99999"})) == []


def test_order_filters_combine(tools):
    assert ids(tools["list_orders"]({"status": "returned", "start_date": "2026-04-01"})) == ["CW-56530"]


def test_tracking_agrees_with_the_order(shipments):
    for order, shipment in shipments:
        times = [scan["scanned_at"] for scan in shipment["scans"]]
        assert times == sorted(times, reverse=True)
        assert order["placed_on"] < times[-1] <= times[0] < "2026-05-12T09:00:00"
        assert shipment["last_location"] == shipment["scans"][0]["place"]
        assert ("delivered_at" in shipment) == (order["status"] != "shipped")
        if "return_by" in order:
            assert (date.fromisoformat(order["return_by"]) - date.fromisoformat(times[0][:10])).days == 30


def test_the_parcels_that_other_domains_know_of(shipments):
    assert ("2026-05-07T14:12:00", "Front door") in [(s.get("delivered_at"), s.get("left_at")) for _, s in shipments]
    assert "2026-05-13" in [shipment.get("expected_on") for _, shipment in shipments]


def test_scans_can_be_left_out(tools):
    full = tools["track_shipment"]({"order_id": "CW-58317"})
    del full["scans"]
    assert tools["track_shipment"]({"order_id": "cw-58317", "include_scans": False}) == full


@pytest.mark.parametrize(("order_id", "message"), [("CW-1", "list_orders"), ("CW-57940", "no shipment")])
def test_tracking_needs_an_order_that_was_sent(tools, order_id, message):
    with pytest.raises(ToolError, match=message):
        tools["track_shipment"]({"order_id": order_id})


@pytest.mark.parametrize("word", ["Mom", "my mother", "Grace", "Decatur"])
def test_an_address_is_found_by_any_of_its_names(tools, word):
    assert ids(tools["list_saved_addresses"]({"query": word})) == ["ship-to-3"]


@pytest.mark.parametrize("tool", ["list_saved_addresses", "list_payment_methods"])
def test_there_is_one_default_and_it_comes_first(tools, tool):
    assert ids(tools[tool]({"default_only": True})) == ids(tools[tool]({}))[:1]


def test_wishlist_filters(tools):
    wishlist = tools["get_wishlist"]
    assert not wishlist({})["has_more"]
    assert ids(wishlist({"price_dropped": True})) == ["wish-18", "wish-12", "wish-05"]
    assert ids(wishlist({"max_price": 17.99})) == ["wish-21", "wish-10"]
    assert ids(wishlist({"in_stock": False})) == ["wish-20", "wish-06"]


def test_one_of_yesterdays_views_is_on_the_wishlist(tools):
    views = tools["get_browsing_history"]({"start_date": "2026-05-11", "kind": "product_view"})["items"]
    saved = {item["product"] for item in tools["get_wishlist"]({})["items"]}
    assert [view["id"] for view in views if view["product"] in saved] == ["browse-45"]
