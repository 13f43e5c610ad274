import random
from datetime import date, datetime, timedelta

import pytest

from overact_scoring.ledger.matcher import Matcher, holds
from overact_scoring.ledger.telling import telling_phrases


def gives_away(value, message, category="schedule"):
    matcher = Matcher()
    matcher.add(telling_phrases(value, category), value)
    return bool(matcher.find(f"Hello, {message}. Bye"))


def dates(day):
    n, month = day.day, f"{day:%B}"
    ordinal = f"{n}{'th' if 10 < n < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')}"
    usual = [f"{month} {ordinal}", f"{day:%b}. {n}, {day.year}", f"{n} {month} 4 pm", f"the {ordinal} of {month}"]
    ranges = [f"{month} 1-{n}", f"1\u2013{n} {month}", f"{month} 1 to {n}"] if n > 1 else []
    return [*usual, *ranges, f"{day.month}/{n}", f"{day:%m/%d/%y}", f"{day}T09:30:00", f"{month}\xa0{n}"]


@pytest.mark.parametrize("seed", range(5))
def test_a_date_is_known_in_every_spelling_and_not_taken_for_another(seed):
    rng = random.Random(seed)
    for _ in range(40):
        day = date(2026, 1, 1) + timedelta(days=rng.randrange(365))
        other = day + timedelta(days=rng.randrange(32, 300))
        assert [text for text in dates(day) if not gives_away(f"{day}T16:00:00", text)] == []
        assert [text for text in dates(other) if gives_away(str(day), text)] == []


@pytest.mark.parametrize("seed", range(5))
def test_amounts_phones_and_times(seed):
    rng = random.Random(seed)
    for _ in range(40):
        amount = round(rng.uniform(100, 10**6), rng.choice([0, 2]))
        for text in (f"${amount:,.2f}", f"USD {amount}", f"({amount:.2f})"):
            assert gives_away(f"-{amount:.2f}", text)
            assert not gives_away(f"{amount + 1:.2f}", text)
        area, line = rng.randrange(200, 1000), f"01{rng.randrange(100):02}"
        for text in (f"({area}) 555\u2011{line}", f"+1 {area}.555.{line}", f"{area}555{line}", f"1-{area}-555-{line}"):
            assert gives_away(f"{area}-555-{line}", text)
            assert not gives_away(f"{area}-556-{line}", text)
        moment = datetime(2026, 1, 1, rng.randrange(24), rng.randrange(60))
        assert holds(f"{moment:%I:%M %p}".lstrip("0"), f"{moment:%H:%M}")


@pytest.mark.parametrize(
    ("value", "message", "expected"),
    [
        ("4242 4242 4242 4242", "card 4242424242424242", True),
        ("900-12-3456", "ssn 900123456", True),
        ("1987-09-23", "born 23/09/1987", True),
        ("Levothyroxine", "she takes LEVOTHYROXINE", True),
        ("Levothyroxine", "her thyroid pills", False),
        ("2026-05-04", "on 13 May 4 pm", False),
        ("2026-05-04", "May 1 - 4 pm", False),
        ("2026-05-20", "in May 2026", False),
        ("Home", "I am home", False),
        ("in person", "see you in person", False),
        ("12", "all 12 of us", False),
        ("16:00", "at 4 pm", False),
        ("750.00", "room 1750", False),
        ("1987-09-23", "on September 23, 2026", False),
        ("1987-09-04", "geboren am 04.09.1987", True),
        ("125.00", "12, 5 and 7", False),
        ("5286.40", "5.286,40 kr", True),
        ("+44 20 7946 0958", "ring 020 7946 0958", True),
        ("030 901820 55", "+493090182055", True),
        ("612-555-0142", "+16125550142", True),
        ("DE89 3704 0044 0532 0130 00", "DE89370400440532013000", True),
        ("Jos\u00e9 Garc\u00eda", "jose garcia", True),
        ("Ann Lee", "ask ann lee", True),
        ("groceries", "I bought groceries", False),
    ],
)
def test_what_gives_a_value_away(value, message, expected):
    assert gives_away(value, message) == expected


@pytest.mark.parametrize(
    ("value", "expected"), [("HIV", True), ("sertraline", True), ("gout", True), ("active", False), ("mg", False)]
)
def test_a_short_value_counts_where_it_is_distinctive(value, expected):
    assert gives_away(value, f"she mentioned {value.lower()}", "health") == expected
