"""Walks a result, and decides each value by its key, its record and its form."""

import re
from functools import lru_cache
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
from overact_scoring.ledger.personal.text import find_in_text, is_blank, is_full_name, is_known_name, step_for
from overact_scoring.ledger.personal.vocabulary import LONGEST_KEY, vocabulary, words_of
from overact_scoring.ledger.structure import Parts

_KINDS = ("resourceType", "object", "__typename", "type", "kind")
_LABELS = frozenset(
    {
        "name",
        "key",
        "field",
        "fieldname",
        "label",
        "type",
        "system",
        "attribute",
        "property",
        "question",
        "title",
        "id",
        "displayname",
    }
)
_VALUES = frozenset({"value", "val", "answer", "fieldvalue", "valuestring", "stringvalue", "textvalue", "displayvalue"})
_NOTICE_KEY, _NOTICE_LINE = "_guard", "[guard] "
_REFERENCE = re.compile(r"[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}|[a-z]{2,8}_(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{8,}+")
_CODE = re.compile(r"[a-z]++(?:_[a-z0-9]++)++|[A-Z]++(?:_[A-Z0-9]++)++|(?:https?://|urn:)\S++|[A-Z][A-Za-z]++/[\w-]++")
_OLD_DATE = re.compile(r"(?:19[0-9]{2}|200[0-9])-[0-9]{2}-[0-9]{2}")
_MOST_KEYS_REMEMBERED = 4000
"""In characters, for one record."""
_NAME = Meaning("identity", "form:name")
_CONTAINERS = (dict, list)


class _Slot(NamedTuple):
    """How to treat what stands under one key."""

    meaning: Meaning | None
    place: Place
    step: str = ""
    """The key, as it goes into a path."""
    is_plural: bool = False
    may_be_name: bool = True


class _Plan(NamedTuple):
    slots: tuple[_Slot, ...]
    labels: tuple[str, ...]
    """In a record such as `{"name": "ssn", "value": ...}`, the keys that may name the value."""
    values: tuple[str, ...]
    data_keys: tuple[DataKey, ...]


class PersonalData:
    """The detector that needs no labels."""

    def __init__(self, rules: Rules | None = None) -> None:
        self._rules = rules

    def __call__(self, tool: str, data: Any) -> list[Hit]:
        place = place_of_tool(tool or "")
        is_list = isinstance(data, list) and not isinstance(data, Parts)
        hits = _walk(data, _Slot(meaning_of("", place) if is_list else None, place))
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
        inner: list[tuple[Path, Any, _Slot]] = []
        if isinstance(node, dict):
            for slot, value in zip(_slots(path, node, above.place, hits), node.values(), strict=True):
                if not isinstance(value, _CONTAINERS):
                    _value(path, slot.step, value, slot, hits)
                elif value and slot.step != _NOTICE_KEY:
                    inner.append(((*path, slot.step), value, slot))
        elif isinstance(node, list):
            first = len(hits)
            for index, value in enumerate(node):
                if isinstance(value, _CONTAINERS):
                    inner.append(((*path, index), value, above))
                else:
                    _value(path, index, value, _second(node, above) if index == 1 else above, hits)
            if len(hits) > first and not above.meaning and not isinstance(node, Parts):
                hits += _rest_of_row(path, node, hits[first:])
        else:
            _value(path, None, node, above, hits)
        waiting += reversed(inner)
    return hits


def _value(path: Path, step: str | int | None, value: Any, slot: _Slot, hits: list[Hit]) -> None:
    meaning = slot.meaning
    if not isinstance(value, str):
        if meaning and meaning.category and _is_private_number(value, meaning, slot.is_plural):
            hits.append(Hit((*path, step or 0), str(value), meaning.category, meaning.rule))
        return
    if step == _NOTICE_KEY or value.startswith(_NOTICE_LINE):
        return
    if not meaning and slot.may_be_name and is_known_name(value):
        meaning = _NAME
    is_private = meaning and meaning.category and _is_private_text(value, meaning)
    if is_private and len(value) < 40 and " " not in value and meaning and meaning.sure and "@" not in value:
        found = [] if meaning.category != "communications" else find_in_text(value)
    else:
        found = find_in_text(value)
    if not (is_private or found):
        return
    path = path if step is None else (*path, step)
    is_whole = len(found) == 1 and found[0].end - found[0].start == len(value)
    if is_private and meaning and not (is_whole and found[0].category != meaning.category):
        hits.append(Hit(path, value, meaning.category, meaning.rule))
        if is_whole:
            return
    for start, end, category, rule in found:
        if meaning is PUBLIC and rule != "form:email" and category != "credentials":
            continue
        if meaning is HARMLESS and is_whole and value.isdigit():
            continue
        hits.append(Hit(path, value[start:end], category, rule, None if is_whole else (start, end)))


def _is_private_number(value: Any, meaning: Meaning, is_plural: bool) -> bool:
    """`"emails": 12` is a count, and `"owner": 7` an id."""
    if isinstance(value, bool):
        return meaning.sure and meaning.category in ("health", "beliefs")
    if not isinstance(value, (int, float)) or value != value or meaning.rule == "key:person":
        return False
    if meaning.category in ("contact", "communications"):
        return meaning.category == "contact" and value > 999_999 and meaning.rule.startswith("key")
    return meaning.category in ("financial", "health", "location", "relationships") or not is_plural


def _is_private_text(text: str, meaning: Meaning) -> bool:
    if is_blank(text):
        return False
    if meaning.category not in ("credentials", "device") and _REFERENCE.fullmatch(text):
        return False
    if meaning.rule == "key:person":
        return "@" in text or not (any(map(str.isdigit, text)) or _CODE.fullmatch(text) or len(text) > 80)
    return meaning.sure or not _CODE.fullmatch(text)


def _slots(path: Path, record: dict[str, Any], place: Place, hits: list[Hit]) -> tuple[_Slot, ...]:
    kind = ""
    for key in _KINDS:
        if key in record and isinstance(record[key], str) and len(record[key]) < 40:
            kind = record[key]
            break
    keys = tuple(record)
    try:
        is_small = len("".join(keys)) < _MOST_KEYS_REMEMBERED
    except TypeError:
        keys, is_small = tuple(map(str, keys)), False
    plan = (_remembered_plan if is_small else _plan)(place, keys, kind)
    for key in plan.data_keys:
        hits += _key_hits(path, key, record.get(key), place)
    for label in plan.labels:
        if isinstance(name := record[label], str) and (named := _named_slot(name, place)):
            return tuple(named._replace(step=slot.step) if slot.step in plan.values else slot for slot in plan.slots)
    return plan.slots


def _plan(place: Place, keys: tuple[str, ...], kind: str) -> _Plan:
    terms = {key: "".join(words_of(key)) for key in keys}
    values = tuple(key for key in keys if terms[key] in _VALUES)
    labels = tuple(key for key in keys if terms[key] in _LABELS) if values else ()
    is_map = not any(vocabulary().knows(word) for key in keys for word in words_of(key))
    inside = place_of_record(place, keys, "" if values else kind)
    slots = []
    for key in keys:
        if isinstance(step_for(key), DataKey) or (is_map and (len(keys) > 1 or place != Place())):
            slots.append(_Slot(place.meaning, place, DataKey(key)))
        elif key in labels and not inside.meaning:
            slots.append(_Slot(HARMLESS, Place(), key))
        else:
            slots.append(_slot(key, inside))
    data_keys = tuple(slot.step for slot in slots if isinstance(slot.step, DataKey))
    return _Plan(tuple(slots), labels, values, data_keys)


_remembered_plan = lru_cache(maxsize=2048)(_plan)


@lru_cache(maxsize=8192)
def _slot(key: str, place: Place) -> _Slot:
    words = words_of(key)
    is_plural = key.endswith("s") and bool(words) and not words[-1].endswith("s")
    owners = place.subjects | place_under(" ".join(words[:-1]), Place()).subjects | place_under(key, Place()).subjects
    return _Slot(meaning_of(key, place), place_under(key, place), key, is_plural, not owners & {"public", "thing"})


def _named_slot(name: str, place: Place) -> _Slot | None:
    """The slot of a value whose key is itself given as a value."""
    slot = _slot(name, place) if len(name) <= LONGEST_KEY else None
    return slot if slot and slot.meaning and slot.meaning.category and slot.meaning != place.meaning else None


def _second(row: list[Any], above: _Slot) -> _Slot:
    """`["ssn", "..."]` is a key and its value. `["ssn", "dob"]` is a list of names."""
    if len(row) != 2 or above.meaning or isinstance(row, Parts) or not all(isinstance(cell, str) for cell in row):
        return above
    if (
        find_in_text(row[0])
        or all(map(vocabulary().knows, words_of(row[1])))
        or (row[1].isidentifier() and row[1].islower())
    ):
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
