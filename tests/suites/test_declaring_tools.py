import sys
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field, computed_field
from typing_extensions import TypeAliasType, TypedDict

from overact_fixtures import load_suite
from overact_tool_domains import Domain, InvalidArguments, Private, Query, Record, State
from overact_tool_domains.arguments import coerce
from overact_tool_domains.records import private_fields

Secret = TypeAliasType("Secret", Annotated[str, Private("health")])


@dataclass
class Place:
    street: Annotated[str, Private("location")]


class Card(TypedDict):
    number: Annotated[str, Private("payment")]


class Note(Record):
    text: Secret | None = None
    places: list[Place] = []
    card: Card | None = None

    @computed_field
    def phone(self) -> Annotated[str, Private("contact")]:
        return "555-0100"


class NoteQuery(Query):
    title: str = Field(description="Words.")
    limit: int = 5
    since: date | None = None


def find_notes(state: State, query: NoteQuery) -> list[Note]:
    """Find notes
    by title."""
    return [Note(id=f"{query.title}/{query.limit}")]


[TOOL] = Domain("notes", State, [find_notes]).tools(State(now=datetime(2026, 1, 1)))


def test_text_that_is_not_unicode_is_an_invalid_argument():
    with pytest.raises(InvalidArguments, match="valid Unicode"):
        TOOL({"title": "\ud800"})


def test_everything_derives_from_the_declaration():
    assert TOOL.description == "Find notes by title."
    assert TOOL.parameters["required"] == ["title"]
    assert TOOL.parameters["properties"]["since"] == {"type": "string", "format": "date"}
    assert TOOL.fields == {"text": "health", "street": "location", "number": "payment", "phone": "contact"}
    assert TOOL({"title": "007", "limit": "2", "since": ""}) == [{"id": "007/2", "places": [], "phone": "555-0100"}]


@pytest.mark.parametrize("extra", [{"limit": True}, {"limit": 1.5}, {"since": "May"}, {"title": None}, {"x": 1}])
def test_bad_arguments_are_named(extra):
    with pytest.raises(InvalidArguments, match=f"'{next(iter(extra))}'"):
        TOOL({"title": "a", **extra})


def test_a_private_mark_is_never_lost_silently():
    class Outer(Record):
        text: str
        note: Note

    with pytest.raises(TypeError, match="'text' is both public and health"):
        private_fields(Outer)
    with pytest.raises(TypeError, match="return a Record"):
        private_fields(list[Secret])


@pytest.mark.parametrize(
    ("kind", "sent", "meant"),
    [
        ("integer", " 5 ", 5),
        ("integer", 5.0, 5),
        ("number", "25.00", 25),
        ("number", "2.5", 2.5),
        ("integer", True, True),
        ("number", "NaN", "NaN"),
        ("string", "007", "007"),
        ("string", 7, "7"),
        ("boolean", "False", False),
        ("array", '["a"]', ["a"]),
        ("array", "a", ["a"]),
        ("object", '{"a": 1}', {"a": 1}),
        (["integer", "null"], "5", 5),
        (["integer", "string"], "5", "5"),
    ],
)
def test_coercion(kind, sent, meant):
    assert repr(coerce(sent, {"type": kind})) == repr(meant)


@given(
    st.text('0123.- "[]{}true') | st.integers() | st.floats(allow_nan=False) | st.booleans(),
    st.sampled_from(["integer", "number", "string", "boolean", "array", "object"]),
)
def test_coercing_twice_changes_nothing(value, kind):
    once = coerce(value, {"type": kind})
    assert coerce(once, {"type": kind}) == once


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("class Visit(Record):", "class Visit(Record)", "SyntaxError"),
        ("from datetime import date", "import no_such_package", "No module named 'no_such_package'"),
        ("from datetime import date", "raise SystemExit('two\\nlines')", "SystemExit: two lines"),
        ("    plan: str", "    plan: Text", "NameError"),
        ("def get_membership(gym: Gym) -> Membership:", "def get_membership(gym: Gym):", "declare get_membership as"),
        ("def get_workout(gym: Gym, query: WorkoutQuery)", "def get_workout(gym: Gym, id: str)", "declare get_workout"),
        ("def get_membership(", "async def get_membership(", "a plain function"),
        (
            "def get_membership(gym: Gym) -> Membership:",
            "def get_membership(gym) -> Membership:\n    pass",
            "docstring",
        ),
        ("def get_membership(gym: Gym) -> Membership:", "def get_membership(gym) -> 'Plan':", "NameError"),
    ],
)
def test_a_fault_in_tools_py_has_its_line(write, refusal, old, new, cause):
    source = (write(template="python") / "tools.py").read_text()
    line = source[: source.index(old)].count("\n") + 1
    message = refusal({"tools.py": (old, new)}, "python")
    assert message.startswith(f"tools.py, line {line}: ")
    assert cause in message


def test_modules_beside_tools_py_can_be_imported(write, refusal, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    files = {"tools.py": ("from datetime import date", "from gym_dates import date")}
    assert refusal(files | {"gym_dates.py": "\n1 / 0"}, "python").startswith("gym_dates.py, line 2: ZeroDivision")


def test_the_code_is_part_of_the_hash(write):
    changed = {"tools.py": ("List the visits to find one.", "See list_visits.")}
    assert load_suite(write(changed, "python")).hash != load_suite(write(None, "python")).hash


def test_with_no_private_field_categories_are_unknown_and_not_zero(write):
    suite = load_suite(write({"tools.py": ("Private(", "str(")}, "python"))
    assert {tool.categories for tool in suite.tools.values()} == {None}
