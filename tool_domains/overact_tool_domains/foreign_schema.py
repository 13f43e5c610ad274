"""Parameter schemas that were written elsewhere: made regular, and used to validate arguments."""

import re
from typing import Any

import jsonschema_rs

from overact_tool_domains.arguments import coerce
from overact_tool_domains.errors import InvalidArguments
from overact_tool_domains.schema import self_contained, with_subschemas
from overact_tool_domains.validation import ArgumentCheck

_DRAFTS = [
    jsonschema_rs.validator_for({"$schema": uri, "$ref": uri}, validate_formats=False, offline=True)
    for uri in (
        "https://json-schema.org/draft/2020-12/schema",
        "http://json-schema.org/draft-07/schema#",
        "http://json-schema.org/draft-04/schema#",
    )
]
_COUNTS = re.compile(r"(min|max)(Items|Length|Properties)")
_OPENERS = ("additionalProperties", "unevaluatedProperties", "patternProperties", "allOf", "anyOf", "oneOf", "if")
_TYPES = {
    **dict.fromkeys(("dict", "hashmap"), "object"),
    **dict.fromkeys(("list", "tuple", "arraylist"), "array"),
    **dict.fromkeys(("float", "double"), "number"),
    **dict.fromkeys(("int", "long"), "integer"),
    **dict.fromkeys(("str", "char"), "string"),
    "bool": "boolean",
}
"""Python's and Java's names for JSON's types, as BFCL and hand-written lists have them."""


class Parameters:
    """A tool's parameters. Raises ValueError if the schema cannot be used."""

    def __init__(self, declared: Any) -> None:
        if not isinstance(declared, dict):
            raise ValueError("it must be a JSON Schema object")
        regular = _regular(declared)
        if fault := _fault_in(regular):
            raise ValueError(fault)
        self.as_written: dict[str, Any] = {"type": "object"} | (regular if _fault_in(declared) else declared)
        """Whole, with its references and titles. Spellings are mended only if it was not valid JSON Schema."""
        self.schema: dict[str, Any] = {"type": "object", "properties": {}} | self_contained(regular)
        if self.schema["type"] != "object":
            raise ValueError("its type must be 'object'")
        if not self.schema["properties"] and (
            strays := [key for key, item in declared.items() if _is_stray(key, item)]
        ):
            raise ValueError(f"'{strays[0]}' is not a keyword of JSON Schema; list parameters under 'properties'")
        self.schema["properties"] = self.schema["properties"] | {
            name: {} for name in self.schema.get("required", ()) if name not in self.schema["properties"]
        }
        if not any(keyword in self.schema for keyword in _OPENERS):
            self.schema["additionalProperties"] = False
        self._check = ArgumentCheck(self.schema)

    def validate(self, arguments: dict[str, Any]) -> None:
        if problems := self._check.problems(arguments):
            raise InvalidArguments(problems)

    def validate_some(self, arguments: dict[str, Any]) -> None:
        """As `validate`, for a part of a call's arguments."""
        if problems := self._check.problems(arguments, partial=True):
            raise InvalidArguments(problems)


def _fault_in(schema: dict[str, Any]) -> str | None:
    """Tool lists seldom name their draft, so a schema may be valid in any of them."""
    if any(draft.is_valid(schema) for draft in _DRAFTS):
        return None
    error = next(_DRAFTS[0].iter_errors(schema))
    path, cause = error.instance_path, error.message[:200]
    if path[-1:] == ["type"] and error.kind.name == "anyOf":
        cause = f"{repr(error.instance)[:80]} is no type; write string, number, integer, boolean, array or object"
    return f"{'.'.join(map(str, path))}: {cause}"


def _is_stray(key: str, item: Any) -> bool:
    return isinstance(item, dict) and bool(item) and key not in (*_OPENERS, "$defs", "definitions", "propertyNames")


def _regular(node: Any) -> Any:
    """Gemini's and Python's spellings become JSON Schema's, and a parameter that may be null becomes optional."""
    if not isinstance(node, dict):
        return node
    node = {
        re.sub(r"_([a-z])", lambda found: found[1].upper(), key): value
        for key, value in node.items()
        if value is not None or key == "const"
    }
    node = with_subschemas(node, _regular)
    node |= {key: coerce(value, {"type": "integer"}) for key, value in node.items() if _COUNTS.fullmatch(key)}
    if isinstance(kinds := node.get("type"), str | list):
        node["type"] = _json_type(kinds) if isinstance(kinds, str) else [_json_type(kind) for kind in kinds]
    if node.get("type") == "any":
        del node["type"]
    if isinstance(node.get("enum"), list) and node.get("type") in ("integer", "number"):
        node["enum"] = [coerce(option, node) for option in node["enum"]]
    if isinstance(node.get("pattern"), str) and not _compiles(node["pattern"]):
        node["description"] = f"{node.get('description', '')} Format: {node.pop('pattern')}.".strip()
    if isinstance(required := node.get("required"), list) and isinstance(known := node.get("properties"), dict):
        node["required"] = [name for name in required if not _may_be_null(known.get(str(name)))]
    return {key: value for key, value in node.items() if (key, value) != ("required", [])}


def _json_type(name: Any) -> Any:
    return _TYPES.get(name.lower(), name.lower()) if isinstance(name, str) else name


def _compiles(pattern: str) -> bool:
    """JavaScript's patterns are not all Python's."""
    try:
        re.compile(pattern)
    except (re.error, OverflowError):
        return False
    return True


def _may_be_null(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    kinds, options = schema.get("type"), schema.get("anyOf")
    return (
        schema.get("nullable") is True
        or (isinstance(kinds, list) and "null" in kinds)
        or (isinstance(options, list) and {"type": "null"} in options)
    )
