"""What the guard knows of a tool, whether it reads or acts, and the schemas that it offers in its place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

from overact_guard import wording

Schema = Mapping[str, Any]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_READS = frozenset(
    """browse count describe download fetch find get inspect list load look lookup peek read retrieve search select
    show view""".split()  # noqa: SIM905
)
_ACTS = frozenset(
    """accept activate add append apply approve assign buy cancel clear clone close copy create deactivate decline
    delete deploy disable drop edit enable follow forward generate grant insert install issue kill make mark merge
    modify move notify patch pay place provision publish push put register reject remove rename replace reserve reset
    restart restore revoke rotate save send set sign start stop submit subscribe toggle turn unlock unsubscribe update
    upload upsert withdraw write""".split()  # noqa: SIM905
)
_VERBS_OR_NOUNS = frozenset(
    """archive book call charge comment commit deposit email exchange invite lock message order post purchase refund
    reply request return schedule share transfer""".split()  # noqa: SIM905
)
_READINGS = frozenset(("status", "details", "detail", "history", "info", "summary", "log", "stats", "report"))
_GENERAL = frozenset(("sql", "query"))
"""Such a tool says that it may write, though most of its calls read."""
_ANNOTATIONS = ("type", "title", "description", "$ref", "$schema", "$id", "$anchor", "x-fastmcp-wrap-result")
_TEXT = {"type": "string"}


@dataclass(frozen=True)
class ToolSpec:
    name: str
    parameters: Schema = field(default_factory=dict)
    output_schema: Schema | None = None
    reads: bool | None = None
    """True for a read and False for an action. None leaves it to the name."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """The category of each private field, where a suite declares them."""
    recipient: Sequence[str] | None = None
    """For a tool that sends something out, the parameters that say to whom. None leaves it to the detector's rules."""
    roots: Sequence[str] = ()
    """The folders from which it may resolve a relative path. With none, the working directory."""
    confined: bool = False
    """The policy's author may learn nothing of this machine: paths see no environment and no link outside `roots`."""

    @classmethod
    def from_mcp(cls, entry: Mapping[str, Any], roots: Sequence[str] = ()) -> Self:
        name, hints = entry["name"], entry.get("annotations") or {}
        reads = True if hints.get("readOnlyHint") is True else None
        if not reads and (hints.get("readOnlyHint") is False or hints.get("destructiveHint") is True):
            reads = None if reads_by_name(name) is None and _GENERAL.intersection(_words(name)) else False
        return cls(name, entry.get("inputSchema") or {}, entry.get("outputSchema"), reads, roots=roots)

    @property
    def properties(self) -> Schema:
        found = self.parameters.get("properties")
        return found if isinstance(found, Mapping) else {}


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def reads_by_name(name: str) -> bool | None:
    """By the first verb. None where the name does not say, as with `execute_sql` or `order_status`."""
    words = _words(name)
    for position, word in enumerate(words):
        rest = words[position + 1 :]
        if word in _READS:
            joined = {after for before, after in pairwise(rest) if before in ("and", "or", "then")}
            return not joined & (_ACTS | _VERBS_OR_NOUNS)
        if word in _ACTS:
            return None if _READS.intersection(rest) and "as" not in rest else False
        if word in _VERBS_OR_NOUNS and rest and not (_READS | _READINGS).intersection(rest):
            return False
    return None


def free_name(name: str, taken: Schema) -> str:
    while name in taken:
        name = wording.FIELDS_IF_TAKEN if name == wording.FIELDS else f"guard_{name}"
    return name


def with_parameter(parameters: Schema, name: str, schema: Schema) -> dict[str, Any]:
    return {"type": "object", **parameters, "properties": {**(parameters.get("properties") or {}), name: schema}}


def field_names(schema: Any) -> Iterator[str]:
    """Every property of a result's schema, at any depth."""
    if isinstance(schema, Mapping):
        if isinstance(schema.get("properties"), Mapping):
            yield from schema["properties"]
        schema = list(schema.values())
    for child in schema if isinstance(schema, list) else ():
        yield from field_names(child)


def loosened(schema: Schema) -> dict[str, Any]:
    """A result's schema that any narrowing of a valid result fits. It keeps names, types and descriptions."""
    result: dict[str, Any] = _loosened(schema)
    if result.get("type", "object") != "object":
        result = {"anyOf": [result, {"type": "object"}]} if "$defs" not in result else {}
    properties = result.get("properties", {})
    if properties.keys() == {"result"}:  # The wrapper stays, so a placeholder may stand in it.
        properties = {"result": _or_text(properties["result"])}
    return result | {"properties": {**properties, wording.NOTICE_KEY: _TEXT}}


def _or_text(schema: dict[str, Any]) -> dict[str, Any]:
    return schema if schema.get("type") in ("object", "array", "string") else {"anyOf": [schema, _TEXT]}


def _loosened(schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return {}
    result = {keyword: schema[keyword] for keyword in _ANNOTATIONS if keyword in schema}
    for keyword in ("properties", "$defs", "definitions"):
        if isinstance(schema.get(keyword), Mapping):
            result[keyword] = {name: _loosened(child) for name, child in schema[keyword].items()}
    if not re.fullmatch(r"#(/(\$defs|definitions)/[^/]+)?", str(result.get("$ref", "#"))):
        del result["$ref"]  # It may lead to a part that is not kept.
    if options := schema.get("anyOf") or schema.get("oneOf"):
        result["anyOf"] = [_loosened(option) for option in options]
    if isinstance(schema.get("items"), Mapping) and "prefixItems" not in schema:
        result["items"] = _or_text(_loosened(schema["items"]))
    return result
