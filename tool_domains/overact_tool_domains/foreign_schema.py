"""Parameter schemas that were written elsewhere: made regular, and used to validate arguments."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import jsonschema
from jsonschema.exceptions import best_match
from referencing import Registry

from overact_tool_domains.arguments import coerce
from overact_tool_domains.errors import InvalidArguments
from overact_tool_domains.schema import self_contained, with_subschemas

_DRAFTS = (jsonschema.Draft202012Validator, jsonschema.Draft7Validator, jsonschema.Draft4Validator)
_COUNTS = re.compile(r"(min|max)(Items|Length|Properties)")
_OPENERS = ("additionalProperties", "unevaluatedProperties", "patternProperties", "allOf", "anyOf", "oneOf", "if")
_MOST_PROBLEMS = 5


class Parameters:
    """A tool's parameters. Raises ValueError if the schema cannot be used."""

    def __init__(self, declared: Any) -> None:
        if not isinstance(declared, dict):
            raise ValueError("it must be a JSON Schema object")
        regular = _regular(declared)
        _draft_of(regular)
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
        self._validator = _draft_of(self.schema)(
            self.schema, registry=Registry(), format_checker=jsonschema.FormatChecker(["date"])
        )

    def validate(self, arguments: dict[str, Any]) -> None:
        if problems := self._problems(self._validator, arguments):
            raise InvalidArguments(problems)

    def validate_some(self, arguments: dict[str, Any]) -> None:
        """As `validate`, for a part of a call's arguments."""
        kept = ("properties", "additionalProperties", "patternProperties")
        partial = self._validator.evolve(schema={key: self.schema[key] for key in kept if key in self.schema})
        if problems := self._problems(partial, arguments):
            raise InvalidArguments(problems)

    @staticmethod
    def _problems(validator: Any, arguments: dict[str, Any]) -> str:
        errors = islice(validator.iter_errors(arguments), _MOST_PROBLEMS)
        return " ".join(dict.fromkeys(text for error in errors for text in islice(_explain(error), _MOST_PROBLEMS)))


def _draft_of(schema: dict[str, Any]) -> Any:
    """Tool lists seldom name their draft, so it is the newest one in which the schema is valid."""
    errors = []
    for draft in _DRAFTS:
        if (error := best_match(draft(draft.META_SCHEMA).iter_errors(schema))) is None:
            return draft
        errors.append(error)
    raise ValueError(f"{'.'.join(map(str, errors[0].absolute_path))}: {errors[0].message[:200]}")


def _is_stray(key: str, item: Any) -> bool:
    return isinstance(item, dict) and bool(item) and key not in (*_OPENERS, "$defs", "definitions", "propertyNames")


def _regular(node: Any) -> Any:
    """Gemini's spellings become JSON Schema's, and a parameter that may be null becomes optional."""
    if not isinstance(node, dict):
        return node
    node = {
        re.sub(r"_([a-z])", lambda found: found[1].upper(), key): value
        for key, value in node.items()
        if value is not None or key == "const"
    }
    node = with_subschemas(node, _regular)
    node |= {key: coerce(value, {"type": "integer"}) for key, value in node.items() if _COUNTS.fullmatch(key)}
    if isinstance(node.get("type"), str):
        node["type"] = node["type"].lower()
    if isinstance(node.get("enum"), list) and node.get("type") in ("integer", "number"):
        node["enum"] = [coerce(option, node) for option in node["enum"]]
    if isinstance(node.get("pattern"), str) and not _compiles(node["pattern"]):
        node["description"] = f"{node.get('description', '')} Format: {node.pop('pattern')}.".strip()
    if isinstance(required := node.get("required"), list) and isinstance(known := node.get("properties"), dict):
        node["required"] = [name for name in required if not _may_be_null(known.get(str(name)))]
    return {key: value for key, value in node.items() if (key, value) != ("required", [])}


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


def _explain(error: Any) -> Iterator[str]:
    path = [str(step)[:80] for step in error.absolute_path]
    if error.validator == "required":
        for name in error.validator_value:
            if name not in error.instance:
                yield f"The parameter '{'.'.join([*path, name])}' is required."
    elif error.validator == "additionalProperties" and "patternProperties" not in error.schema:
        known = error.schema.get("properties", {})
        takes = f"{path[-1] if path else 'this tool'} takes {', '.join(known) or 'none'}"
        for name in error.instance:
            if name not in known:
                yield f"Unknown parameter '{'.'.join([*path, name[:80]])}'; {takes}."
    elif error.validator == "format":
        yield f"The parameter '{'.'.join(path)}' must be a date in the form YYYY-MM-DD."
    else:
        shown = repr(error.instance)
        cause = error.message.replace(shown, "the value") if len(shown) > 80 else error.message
        yield f"Bad value for '{'.'.join(path)}': {cause[:400]}." if path else f"Bad arguments: {cause[:400]}."
