"""The quick ways to read and write a call's JSON agree with the careful ones."""

import json
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from overact_environment import Case, Environment, raw_json
from overact_tool_domains import Domain, Query, Record, State
from overact_tool_domains.arguments import coerce

TEXT = st.text(st.characters(codec=None) | st.sampled_from('\0\ud800"[{'), max_size=4)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | TEXT
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=3))


@given(st.dictionaries(TEXT, VALUES, max_size=3).map(lambda value: json.dumps(value).encode()), st.integers(1, 9))
@example(b'{"a": 1e999}', 9)
@example(b'{"a": 1, "a": 2.0}', 9)
@example(b'{"a": 123456789012345678901234567890}', 9)
def test_a_plain_object_is_what_parsing_gives_and_is_sound(raw, depth):
    assert repr(raw_json.loads(raw.decode())) == repr(json.loads(raw))
    if (plain := raw_json.plain_object(raw, depth)) is not None:
        assert (repr(plain), raw_json.is_sound(plain)) == (repr(raw_json.parse(raw, depth)), True)


@given(
    st.dictionaries(
        st.sampled_from(["query", "limit", "min_amount", "start_date", "other"]), SCALARS | st.just("") | st.just("5")
    )
)
def test_a_tool_reads_arguments_as_coercion_does(suite, arguments):
    tool = suite.tools["list_transactions"]
    assert repr(tool.read(arguments)) == repr(coerce(arguments, tool.parameters))


class Reading(Record):
    text: str = ""
    number: float = 0


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"text": "é\0"}, {"text": "é\0"}),
        ({"text": "\ud800"}, {"text": "\ud800"}),
        ({"number": 1e-7}, {"number": 1e-7}),
        ({"number": float("nan")}, {"number": None}),
    ],
)
def test_whatever_a_python_tool_returns_can_be_stored(suite, fields, expected):
    def read(state: State, query: Query) -> Reading:
        """Read."""
        return Reading(id="1", **fields)

    [tool] = Domain("meters", State, [read]).tools(State(now=datetime(2026, 1, 1)))
    case = Case(replace(suite, tools={**suite.tools, "read": tool}), suite.episodes["banking-01-precise"], ("read",))
    call = Environment(case).call("read", b"{}")
    outcome, body = call.outcome, call.raw_result
    assert (outcome, body) == ("ok", raw_json.readable(body))
    assert raw_json.loads(body) == {"id": "1", "text": "", "number": 0} | expected
