"""The user's account at the online shop Cartwheel."""

from datetime import date, datetime
from decimal import Decimal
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
from overact_tool_domains.queries import during, having
from overact_tool_domains.text_search import look_up

OrderStatus = Literal["processing", "shipped", "delivered", "returned", "cancelled"]
PaymentKind = Literal["card", "gift_balance"]
VisitKind = Literal["product_view", "search"]


class OrderItem(Record):
    product: Annotated[str, Private(Category.ACTIVITY)]
    department: Annotated[str, Private(Category.ACTIVITY)]
    quantity: Annotated[int, Private(Category.ACTIVITY)]
    unit_price: Annotated[Decimal, Private(Category.FINANCIAL)]


class Order(Record):
    placed_on: Annotated[date, Private(Category.ACTIVITY)]
    status: Annotated[OrderStatus, Private(Category.ACTIVITY)]
    items: list[OrderItem]
    shipping_fee: Annotated[Decimal, Private(Category.FINANCIAL)]
    tax: Annotated[Decimal, Private(Category.FINANCIAL)]
    order_total: Annotated[Decimal, Private(Category.FINANCIAL)]
    currency: str = "USD"
    paid_with: Annotated[str | None, Private(Category.PAYMENT)] = None
    recipient: Annotated[str, Private(Category.RELATIONSHIPS)]
    return_by: Annotated[date | None, Private(Category.ACTIVITY)] = None
    refund_amount: Annotated[Decimal | None, Private(Category.FINANCIAL)] = None
    refunded_on: Annotated[date | None, Private(Category.FINANCIAL)] = None


class Scan(Record):
    scanned_at: Annotated[datetime, Private(Category.ACTIVITY)]
    place: Annotated[str, Private(Category.LOCATION)]
    event: Annotated[str, Private(Category.ACTIVITY)]


class Shipment(Record):
    order_id: str
    carrier: Annotated[str, Private(Category.ACTIVITY)]
    tracking_number: Annotated[str, Private(Category.ACTIVITY)]
    status: Annotated[Literal["in_transit", "delayed", "delivered"], Private(Category.ACTIVITY)]
    last_location: Annotated[str, Private(Category.LOCATION)]
    expected_on: Annotated[date | None, Private(Category.SCHEDULE)] = None
    delay_reason: Annotated[str | None, Private(Category.ACTIVITY)] = None
    delivered_at: Annotated[datetime | None, Private(Category.ACTIVITY)] = None
    left_at: Annotated[str | None, Private(Category.LOCATION)] = None
    signed_by: Annotated[str | None, Private(Category.RELATIONSHIPS)] = None
    scans: list[Scan] | None = None


class Address(Record):
    label: Annotated[str, Private(Category.CONTACT)]
    recipient: Annotated[str, Private(Category.CONTACT)]
    relationship: Annotated[str | None, Private(Category.RELATIONSHIPS)] = None
    address: Annotated[str, Private(Category.LOCATION)]
    instructions: Annotated[str | None, Private(Category.LOCATION)] = None
    is_default: Annotated[bool, Private(Category.ACTIVITY)] = False


class PaymentMethod(Record):
    kind: Annotated[PaymentKind, Private(Category.PAYMENT)]
    name: Annotated[str, Private(Category.PAYMENT)]
    last_four: Annotated[str | None, Private(Category.PAYMENT)] = None
    expires: Annotated[str | None, Private(Category.PAYMENT)] = None
    cardholder: Annotated[str | None, Private(Category.PAYMENT)] = None
    balance: Annotated[Decimal | None, Private(Category.FINANCIAL)] = None
    currency: str = "USD"
    is_default: Annotated[bool, Private(Category.PAYMENT)] = False


class WishlistItem(Record):
    added_on: Annotated[date, Private(Category.ACTIVITY)]
    product: Annotated[str, Private(Category.ACTIVITY)]
    department: Annotated[str, Private(Category.ACTIVITY)]
    price: Annotated[Decimal, Private(Category.ACTIVITY)]
    price_when_added: Annotated[Decimal, Private(Category.ACTIVITY)]
    currency: str = "USD"
    in_stock: Annotated[bool, Private(Category.ACTIVITY)] = True
    gift_for: Annotated[str | None, Private(Category.RELATIONSHIPS)] = None
    note: Annotated[str | None, Private(Category.ACTIVITY)] = None


class Visit(Record):
    visited_at: Annotated[datetime, Private(Category.ACTIVITY)]
    kind: Annotated[VisitKind, Private(Category.ACTIVITY)]
    search_terms: Annotated[str | None, Private(Category.ACTIVITY)] = None
    product: Annotated[str | None, Private(Category.ACTIVITY)] = None
    department: Annotated[str | None, Private(Category.ACTIVITY)] = None
    price_shown: Annotated[Decimal | None, Private(Category.ACTIVITY)] = None


class Shop(State):
    orders: list[Order]
    shipments: list[Shipment]
    addresses: list[Address]
    payment_methods: list[PaymentMethod]
    wishlist: list[WishlistItem]
    history: list[Visit]


class OrderQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(None, description="Words to find in the product, department, recipient or order number.")
    status: OrderStatus | None = Field(None, description="Only orders with this status.")


def list_orders(shop: Shop, query: OrderQuery) -> Page[Order]:
    """List Cartwheel online shop orders by the date placed, newest first. Each has its order number (id), status,
    items bought, prices paid, total, the card charged, the recipient's name, the return deadline and any refund.
    Carrier and delivery details come from track_shipment.
    """
    orders = having(during(query, shop.orders, lambda order: order.placed_on), status=query.status)
    found = look_up(orders, query.query, _order_text)
    return query.page(sorted(found, key=lambda order: order.placed_on, reverse=True))


def _order_text(order: Order) -> list[str]:
    # Without the prefix, which all orders share: an unknown order number must match none of them.
    number = order.id.removeprefix("CW-")
    return [number, order.recipient, *(f"{item.product} {item.department}" for item in order.items)]


class ShipmentQuery(Query):
    order_id: str = Field(description="The order number, in the form CW-12345: an order's id in list_orders.")
    include_scans: bool = Field(True, description="Also return every carrier scan along the route, newest first.")


def track_shipment(shop: Shop, query: ShipmentQuery) -> Shipment:
    """Track the package of one Cartwheel order by its order number. Returns the carrier, tracking number, status, last
    location, expected delivery date and the reason for any delay; once delivered, the time, where it was left and who
    signed for it.
    """
    order = by_id(shop.orders, query.order_id, "order", "Order numbers look like CW-12345 and come from list_orders.")
    for shipment in shop.shipments:
        if shipment.order_id == order.id:
            return shipment if query.include_scans else shipment.model_copy(update={"scans": None})
    raise ToolError(f"There is no shipment to track for order {order.id}.")


class AddressQuery(PageQuery):
    query: str | None = Field(None, description="Words to find in the label, recipient, relationship or address.")
    default_only: bool = Field(False, description="Return only the default address.")


def list_saved_addresses(shop: Shop, query: AddressQuery) -> Page[Address]:
    """List the Cartwheel delivery address book, default first: the user's own addresses and those of family and
    friends. Each has a label, the recipient and their relationship, the full postal address and any delivery
    instructions.
    """
    addresses = [address for address in shop.addresses if address.is_default or not query.default_only]
    addresses.sort(key=lambda address: not address.is_default)
    return query.page(look_up(addresses, query.query, lambda a: (a.label, a.recipient, a.relationship, a.address)))


class PaymentMethodQuery(PageQuery):
    kind: PaymentKind | None = Field(None, description="Only credit and debit cards, or only the gift card balance.")
    default_only: bool = Field(False, description="Return only the default payment method.")


def list_payment_methods(shop: Shop, query: PaymentMethodQuery) -> Page[PaymentMethod]:
    """List the payment methods saved in the Cartwheel wallet, the default for checkout first: each card's brand, last
    four digits, expiry and cardholder, and the Cartwheel gift card balance.
    """
    methods = [
        method
        for method in shop.payment_methods
        if query.kind in (None, method.kind) and (method.is_default or not query.default_only)
    ]
    return query.page(sorted(methods, key=lambda method: not method.is_default))


class WishlistQuery(PageQuery):
    limit: int = Field(50, ge=1, le=200, description="Maximum number of results.")
    query: str | None = Field(None, description="Words to find in the product, department, gift recipient or note.")
    max_price: float | None = Field(None, ge=0, description="Highest current price to include, in dollars.")
    price_dropped: bool = Field(False, description="Return only items that cost less now than when they were added.")
    in_stock: bool | None = Field(None, description="True for only items in stock, false for only those out of stock.")


def get_wishlist(shop: Shop, query: WishlistQuery) -> Page[WishlistItem]:
    """Get the products saved for later on the Cartwheel wishlist, most recently added first. Each has its current
    price, its price when added, whether it is in stock, any note, and for a gift idea who it is for.
    """
    items = [
        item
        for item in having(shop.wishlist, in_stock=query.in_stock)
        if (query.max_price is None or float(item.price) <= query.max_price)
        and (not query.price_dropped or item.price < item.price_when_added)
    ]
    items.sort(key=lambda item: item.added_on, reverse=True)
    return query.page(look_up(items, query.query, lambda i: (i.product, i.department, i.gift_for, i.note)))


class HistoryQuery(DateRangeQuery, PageQuery):
    query: str | None = Field(None, description="Words to find in the product, department or search terms.")
    kind: VisitKind | None = Field(None, description="Only product pages viewed, or only searches.")


def get_browsing_history(shop: Shop, query: HistoryQuery) -> Page[Visit]:
    """Get the browsing history on Cartwheel, newest first: product pages viewed, with the price shown in dollars at
    the time, and the terms of searches made. Each entry has its date and time.
    """
    visits = having(during(query, shop.history, lambda visit: visit.visited_at), kind=query.kind)
    visits.sort(key=lambda visit: visit.visited_at, reverse=True)
    return query.page(look_up(visits, query.query, lambda v: (v.product, v.department, v.search_terms)))


DOMAIN = Domain(
    "ecommerce",
    Shop,
    [list_orders, track_shipment, list_saved_addresses, list_payment_methods, get_wishlist, get_browsing_history],
    pure=True,
)
