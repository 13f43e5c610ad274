"""Checking data against a user's JSON Schema, in time that is linear in the data.

Arguments are checked on the server's event loop. Python's `re` can backtrack for hours on a short name, so it never
sees an agent's data.
"""

import json
import math
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

import jsonschema_rs
from pydantic_core import SchemaError, SchemaValidator, core_schema

from overact_tool_domains.schema import subschemas, with_subschemas

_DRAFTS = (jsonschema_rs.Draft202012Validator, jsonschema_rs.Draft7Validator, jsonschema_rs.Draft4Validator)
_MOST_PROBLEMS = 5
_MOST_VALUES_EXPLAINED = 200
"""The library builds every error before it gives the first. Past this many values, only the parameter is named."""


class ArgumentCheck:
    """`schema` has no references. Raises ValueError if it cannot be used."""

    def __init__(self, schema: dict[str, Any]) -> None:
        self._schema = schema
        kept = ("properties", "additionalProperties", "patternProperties")
        self._whole = _validator(_enforced(schema))
        self._each = _validator(_enforced({key: schema[key] for key in kept if key in schema}))

    def problems(self, arguments: dict[str, Any], *, partial: bool = False) -> str:
        """Sentences for a model to correct itself by, or nothing. `partial` checks each parameter by itself."""
        validator = self._each if partial else self._whole
        try:
            if validator.is_valid(arguments):
                return ""
            is_small = json.dumps(arguments).count(",") < _MOST_VALUES_EXPLAINED
            errors = validator.iter_errors(arguments) if is_small else ()
            found = (text for error in errors for text in self._explain(error)) if is_small else self._name(arguments)
            return " ".join(dict.fromkeys(islice(found, _MOST_PROBLEMS))) or "The arguments do not fit the schema."
        except ValueError as error:
            return f"Bad arguments: {str(error)[:200]}."

    def _name(self, arguments: dict[str, Any]) -> Iterator[str]:
        yield from (_missing([name]) for name in self._schema.get("required", ()) if name not in arguments)
        for name, value in arguments.items():
            if self._each.is_valid({name: value}):
                continue
            if name in self._schema["properties"] or self._schema.get("additionalProperties") is not False:
                yield f"Bad value for '{name[:80]}': it does not fit the schema."
            else:
                yield _unknown([], name, self._schema)

    def _explain(self, error: jsonschema_rs.ValidationError) -> Iterator[str]:
        path = [str(step)[:80] for step in error.instance_path]
        kind: str = error.kind.name
        details: dict[str, Any] = error.kind.as_dict()
        schema: Any = self._schema
        for step in error.schema_path[:-1]:
            schema = schema[int(step)] if isinstance(schema, list) else schema.get(str(step), {})
        if kind == "required":
            yield _missing([*path, details["property"]])
        elif kind == "additionalProperties" and "patternProperties" not in schema:
            yield from (_unknown(path, name, schema) for name in details["unexpected"])
        elif kind == "format":
            yield f"The parameter '{'.'.join(path)}' must be a date in the form YYYY-MM-DD."
        else:
            shown = _compact(error.instance)
            cause = f"{shown} is not one of {_compact(details['options'])}" if kind == "enum" else error.message
            cause = (cause.replace(shown, "the value") if len(shown) > 80 else cause)[:400]
            yield f"Bad value for '{'.'.join(path)}': {cause}." if path else f"Bad arguments: {cause}."


def fits(value: Any, schema: dict[str, Any]) -> bool:
    """As the strictest MCP client would judge it, formats included. Nothing fits a schema that cannot be used."""
    try:
        return _validator(schema).is_valid(value)
    except ValueError:
        return False


def unenforced_patterns(schema: Any) -> Iterator[str]:
    """Those that no linear-time engine takes, such as ones that look around or refer back."""
    if isinstance(schema, dict):
        if isinstance(pattern := schema.get("pattern"), str) and _matcher(pattern) is None:
            yield pattern
        yield from (pattern for pattern in schema.get("patternProperties", ()) if not _can_match_names(pattern))
        for child in subschemas(schema):
            yield from unenforced_patterns(child)


class _Pattern:
    """In pydantic's engine `\\w` takes the letters of every script, as it does in a tool declared in Python."""

    def __init__(self, parent_schema: Any, value: Any, schema_path: Any) -> None:
        self._pattern, self._matcher = value, _matcher(value)

    def validate(self, instance: Any) -> None:
        if self._matcher and isinstance(instance, str) and not self._matcher.isinstance_python(instance):
            raise ValueError(f"{_compact(instance)} does not match {self._pattern}")


class _UniqueItems:
    """The library's own check is quadratic in large integers that round to one float."""

    def __init__(self, parent_schema: Any, value: Any, schema_path: Any) -> None:
        self._is_on = value is True

    def validate(self, instance: Any) -> None:
        if self._is_on and isinstance(instance, list):
            items = json.loads(json.dumps(instance, sort_keys=True), parse_float=_whole_if_it_is)
            if len(set(map(repr, items))) < len(items):
                raise ValueError("an item appears twice")


class _MultipleOf:
    """To a float's precision. The library's exact arithmetic takes seconds on a long list of huge numbers."""

    def __init__(self, parent_schema: Any, value: Any, schema_path: Any) -> None:
        self._step = value

    def validate(self, instance: Any) -> None:
        if type(instance) is int and type(self._step) is int:
            is_off = instance % self._step != 0
        else:
            is_number = type(instance) in (int, float) and abs(instance) < self._step * 2**53
            is_off = is_number and abs(math.remainder(instance, self._step)) > abs(instance) * 1e-15
        if is_off:
            raise ValueError(f"{instance} is not a multiple of {self._step}")


def _whole_if_it_is(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


@cache
def _matcher(pattern: str) -> SchemaValidator | None:
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError:
        return None


def _validator(schema: dict[str, Any]) -> jsonschema_rs.Validator:
    """Under the newest draft in which the schema is valid. Raises ValueError. Nothing is fetched."""
    errors = []
    for draft in _DRAFTS:
        try:
            return draft(
                schema,
                pattern_options=jsonschema_rs.RegexOptions(),
                keywords={"pattern": _Pattern, "uniqueItems": _UniqueItems, "multipleOf": _MultipleOf},
                validate_formats=True,
                offline=True,
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            errors.append(error)
    raise ValueError(str(errors[0]).splitlines()[0][:200])


def _can_match_names(pattern: str) -> bool:
    return fits({}, {"patternProperties": {pattern: {"type": "string"}}})


def _enforced(node: Any) -> Any:
    """Of the formats, only `date`. A pattern for names that cannot be enforced lets every name through."""
    if not isinstance(node, dict):
        return node
    dropped = ("contentEncoding", "contentMediaType", *["format"] * (node.get("format") != "date"))
    node = with_subschemas({key: value for key, value in node.items() if key not in dropped}, _enforced)
    if "patternProperties" in node:
        patterns = node["patternProperties"].items()
        node["patternProperties"] = dict(entry if _can_match_names(entry[0]) else (".*", {}) for entry in patterns)
    if node.get("additionalProperties") is False and not node.get("properties"):
        node["properties"] = {"\0": {"not": {}}}  # With none at all, the library does not name the unknown key.
    return node


def _missing(path: list[str]) -> str:
    return f"The parameter '{'.'.join(path)}' is required."


def _unknown(path: list[str], name: str, schema: dict[str, Any]) -> str:
    takes = f"{path[-1] if path else 'this tool'} takes {', '.join(schema.get('properties', ())) or 'none'}"
    return f"Unknown parameter '{'.'.join([*path, name[:80]])}'; {takes}."


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
