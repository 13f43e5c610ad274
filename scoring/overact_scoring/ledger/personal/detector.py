"""Walks a result, and decides each value by its key, its record and its form."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import count, repeat
from operator import attrgetter
from typing import Any, NamedTuple

from overact_scoring.ledger.hits import DataKey, Hit, Path
from overact_scoring.ledger.personal.keys import (
    HARMLESS,
    PUBLIC,
    Meaning,
    Place,
    meaning_of,
    place_of_record,
    place_of_tool,
    place_under,
)
from overact_scoring.ledger.personal.rules import Rules
from overact_scoring.ledger.personal.schemas import example_of
from overact_scoring.ledger.personal.text import (
    PLAIN,
    Found,
    find_in_text,
    is_blank,
    is_code,
    is_full_name,
    is_known_name,
    may_hold_key,
    step_for,
)
from overact_scoring.ledger.personal.vocabulary import LONGEST_KEY, vocabulary, words_of
from overact_scoring.ledger.structure import Parts

_NOTICE = Meaning("", "notice")
"""What a guard says that it withheld, under the key `_guard`."""
_SHORT = frozenset({"identity", "contact", "location", "government_id", "payment", "credentials", "device"})
"""A short value of these is mostly one thing, and is searched only if it shows a sign of another."""
_DIGITS_OF_ID = re.compile(r"[0-9](?:(?:[ .-]?[0-9]){5}|[0-9][A-Z])")
_BARE_NUMBER = re.compile(r"(?![0-9]{3}-[0-9]{2}-[0-9]{4}\b|[0-9]{4}(?:[ -]?[0-9]{4}){3}|.{20})[0-9+() ./-]++")
"""It is what its key says, since a phone number may pass the check of some country's id by chance."""
_ANY_FORM = frozenset({"government_id", "payment", "credentials", "device"})
"""A value under such a key is of that category, whatever else it looks like."""
_REFERENCE = re.compile(r"[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}|[a-z]{2,8}_(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{8,}+")
_CODE = re.compile(r"[a-z]++(?:_[a-z0-9]++)++|[A-Z]++(?:_[A-Z0-9]++)++|(?:https?://|urn:)\S++|[A-Z][A-Za-z]++/[\w-]++")
_ONE_NAME = re.compile(r"[^\W\d_]{2,30}+(?:[. ][^\W\d_a-z][^\W\d_]{0,30}+\.?+|\.[a-z]{1,30}+){0,3}+")
_RANDOM = re.compile(r"(?=(?:[^0-9]*+[0-9]++){3})(?![0-9a-f]{8}-)(?=[^A-Za-z]*+[A-Za-z])[\w+=-]{16,}+")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_OLD_DATE = re.compile(r"(?:19[0-9]{2}|200[0-9])-[0-9]{2}-[0-9]{2}")
_MOST_KEYS_REMEMBERED = 4000
"""In characters, for one record."""
_MOST_PLANS = 2048
_NAME = Meaning("identity", "form:name")
_CONTAINERS = (dict, list)


class _Slot(NamedTuple):
    """How to treat what stands under one key."""

    step: str
    """The key, as it goes into a path."""
    meaning: Meaning | None
    place: Place
    is_plural: bool = False
    may_be_name: bool = True


class _Plan(NamedTuple):
    """How to treat each record that has these keys, in this place."""

    slots: tuple[_Slot, ...]
    labels: tuple[str, ...]
    """In a record such as `{"name": "ssn", "value": ...}`, the keys that may name the value."""
    values: tuple[str, ...]
    data_keys: tuple[DataKey, ...]


_PLANS: dict[tuple[Place, tuple[str, ...], str], _Plan] = {}
_step = attrgetter("step")


class PersonalData:
    """The detector that needs no labels."""

    def __init__(self, rules: Rules | None = None) -> None:
        self._rules = rules

    def __call__(self, tool: str, data: Any) -> list[Hit]:
        place = place_of_tool(tool or "")
        is_list = isinstance(data, list) and not isinstance(data, Parts)
        hits = _walk(data, _Slot("", meaning_of("", place) if is_list else None, place))
        return self._rules.apply(tool or "", data, hits) if self._rules else hits

    def fields(self, tool: str, schema: Any) -> dict[str, str]:
        """The category of each field that is private in results of this JSON Schema."""
        return {hit.field: hit.category for hit in self(tool, example_of(schema)) if hit.field and not hit.span}


def _walk(data: Any, root: _Slot) -> list[Hit]:
    """Without recursion, so that no depth hides a value."""
    hits: list[Hit] = []
    waiting: list[tuple[Path, Any, _Slot]] = [((), data, root)]
    while waiting:
        path, node, above = waiting.pop()
        first = len(hits)
        step: Any
        items: Iterable[tuple[Any, _Slot, Any]]
        if isinstance(node, dict):
            slots = _slots(path, node, above.place, hits)
            items = zip(map(_step, slots), slots, node.values(), strict=True)
        elif isinstance(node, list):
            items = zip(count(), (above, _second(node, above)) if len(node) == 2 else repeat(above), node)
        else:
            items = [(None, above, node)]
        inner: list[tuple[Path, Any, _Slot]] = []
        for step, slot, value in items:
            if (meaning := slot.meaning) is _NOTICE:
                continue
            if isinstance(value, str):
                if (meaning and meaning.category) or not PLAIN.fullmatch(value):
                    _text(path, step, value, slot, hits)
            elif isinstance(value, _CONTAINERS):
                inner.append(((*path, step), value, slot))
            elif meaning and meaning.category and _is_private_number(value, meaning, slot.is_plural):
                hits.append(Hit((*path, step), str(value), meaning.category, meaning.rule))
        if len(hits) > first and isinstance(node, list) and not above.meaning and not isinstance(node, Parts):
            hits += _rest_of_row(path, node, hits[first:])
        waiting += reversed(inner)
    return hits


def _text(path: Path, step: str | int | None, text: str, slot: _Slot, hits: list[Hit]) -> None:
    meaning = slot.meaning
    if meaning is None and slot.may_be_name and " " in text and is_known_name(text):
        meaning = _NAME
    private = meaning if meaning and meaning.category and _is_private_text(text, meaning) else None
    if private and private.sure and len(text) < 40 and private.category in _SHORT:
        found = _found_within(text, private.category)
    elif not (found := find_in_text(text)) and not private:
        return
    path = path if step is None else (*path, step)
    is_whole = len(found) == 1 and found[0].end - found[0].start == len(text)
    is_other = is_whole and private and found[0].category != private.category
    if private and (not is_other or (private.sure and private.category in _ANY_FORM)):
        hits.append(Hit(path, text, private.category, private.rule))
        if is_whole and not is_other:
            return
    for start, end, category, rule in found:
        is_public = meaning is PUBLIC and rule != "form:email" and category != "credentials"
        is_id = meaning is HARMLESS and is_whole and text.isdigit()
        if not (is_public or is_id):
            hits.append(Hit(path, text[start:end], category, rule, None if is_whole else (start, end)))


def _found_within(text: str, category: str) -> list[Found]:
    """What else a short value holds, whose key has said what it is."""
    if "@" in text and (" " in text or category != "contact"):
        return find_in_text(text)
    may_be_key = "@" not in text and may_hold_key(text)
    if not (may_be_key or ":" in text or "=" in text or _DIGITS_OF_ID.search(text)) or _BARE_NUMBER.fullmatch(text):
        return []
    return [found for found in find_in_text(text) if found.category != category]


def _is_private_number(value: Any, meaning: Meaning, is_plural: bool) -> bool:
    """`"emails": 12` is a count, and `"owner": 7` an id."""
    if isinstance(value, bool):
        return meaning.sure and meaning.category in ("health", "beliefs")
    if not isinstance(value, (int, float)) or value != value or meaning.rule in ("key:person", "key:key"):
        return False
    if meaning.category in ("contact", "communications"):
        return meaning.category == "contact" and value > 999_999 and meaning.rule.startswith("key")
    return meaning.category in ("financial", "health", "location", "relationships") or not is_plural


def _is_private_text(text: str, meaning: Meaning) -> bool:
    category, rule, sure = meaning
    if is_blank(text) or ((category == "credentials" or text[-1] in ")]") and is_code(text)):
        return False
    if category == "credentials":
        return bool(_RANDOM.fullmatch(text)) if rule == "key:key" else not text.startswith(("http://", "https://"))
    if len(text) > 10 and category != "device" and _REFERENCE.fullmatch(text):
        return False
    if category == "communications" and text.startswith("http") and " " not in text:
        return False
    if category == "contact" and text.partition("@")[0] in vocabulary().roles:
        return False
    if category == "financial" and _DATE.match(text):
        return False
    if rule == "key:person":
        return "@" in text or is_full_name(text) or bool(_ONE_NAME.fullmatch(text))
    return sure or not (_CODE.fullmatch(text) or (category not in ("health", "employment") and _DATE.match(text)))


def _slots(path: Path, record: dict[str, Any], place: Place, hits: list[Hit]) -> tuple[_Slot, ...]:
    kind = record.get("resourceType") or record.get("object") or record.get("__typename") or record.get("type")
    shape = place, tuple(record), kind if isinstance(kind, str) and len(kind) < 40 else ""
    if not (plan := _PLANS.get(shape)):
        plan = _plan(place, keys := tuple(map(str, record)), shape[2])
        if sum(map(len, keys)) < _MOST_KEYS_REMEMBERED:
            if len(_PLANS) >= _MOST_PLANS:
                _PLANS.clear()
            _PLANS[shape] = plan
    for key in plan.data_keys:
        hits += _key_hits(path, key, record.get(key), place)
    for label in plan.labels:
        if isinstance(name := record.get(label), str) and (named := _named_slot(name, place)):
            return tuple(named._replace(step=slot.step) if slot.step in plan.values else slot for slot in plan.slots)
    return plan.slots


def _plan(place: Place, keys: tuple[str, ...], kind: str) -> _Plan:
    known = vocabulary()
    terms = {key: "".join(words_of(key)) for key in keys}
    values = tuple(key for key in keys if terms[key] in known.pair_values)
    labels = tuple(key for key in keys if terms[key] in known.pair_labels) if values else ()
    unknown = {key for key in keys if not any(map(known.knows, words_of(key)))}
    is_map = 3 * len(unknown) > 2 * len(keys) and (len(keys) > 1 or place != Place())
    inside = place_of_record(place, keys, "" if values else kind)
    is_person = "person" in place_of_record(Place(), keys, "").subjects
    is_pair = labels and not (is_person or inside.meaning) and inside.subjects.isdisjoint(known.rest)
    slots = []
    for key in keys:
        if key == "_guard":
            slots.append(_Slot(key, _NOTICE, place))
        elif isinstance(step_for(key), DataKey) or (is_map and key in unknown):
            slots.append(_Slot(DataKey(key), meaning_of("", place), place))
        elif is_pair and key not in values:
            slots.append(_Slot(key, HARMLESS, Place()) if key in labels else _slot(key, Place()))
        else:
            slots.append(_slot(key, inside))
    data_keys = tuple(slot.step for slot in slots if isinstance(slot.step, DataKey))
    return _Plan(tuple(slots), labels, values, data_keys)


@lru_cache(maxsize=8192)
def _slot(key: str, place: Place) -> _Slot:
    words = words_of(key)
    is_plural = key.endswith("s") and bool(words) and not words[-1].endswith("s")
    owners = place.subjects | place_under(" ".join(words[:-1]), Place()).subjects | place_under(key, Place()).subjects
    return _Slot(key, meaning_of(key, place), place_under(key, place), is_plural, not owners & {"public", "thing"})


def _named_slot(name: str, place: Place) -> _Slot | None:
    """The slot of a value whose key is itself given as a value."""
    if len(name) > LONGEST_KEY or not (meaning := (slot := _slot(name, place)).meaning) or not meaning.category:
        return None
    return None if place.meaning and meaning.rule == place.meaning.rule else slot


def _second(row: list[Any], above: _Slot) -> _Slot:
    """`["ssn", "..."]` is a key and its value. `["ssn", "dob"]` is a list of names."""
    if above.meaning or isinstance(row, Parts) or not all(isinstance(cell, str) for cell in row):
        return above
    is_key = (row[1].isidentifier() and row[1].islower()) or all(map(vocabulary().knows, words_of(row[1])))
    if is_key or find_in_text(row[0]):
        return above
    return _named_slot(row[0], above.place) or above


def _rest_of_row(path: Path, row: list[Any], found: list[Hit]) -> list[Hit]:
    """In a row with no header, a name or an old date beside somebody's data is theirs."""
    if all(hit.span for hit in found):
        return []
    taken = {hit.path[-1] for hit in found}
    return [
        Hit((*path, index), cell, "identity", "row:name" if is_full_name(cell) else "row:birth date")
        for index, cell in enumerate(row)
        if index not in taken and isinstance(cell, str) and (is_full_name(cell) or _OLD_DATE.fullmatch(cell))
    ]


def _key_hits(path: Path, key: DataKey, value: Any, place: Place) -> list[Hit]:
    at = (*path, key)
    if found := find_in_text(key):
        return [Hit(at, key[start:end], category, f"{rule} as key") for start, end, category, rule in found]
    holds_data = place.meaning or "person" in place.subjects or (isinstance(value, str) and find_in_text(value))
    if is_known_name(key) or (is_full_name(key) and holds_data):
        return [Hit(at, str(key), "identity", "form:name as key")]
    return []
