"""Lists of tools as providers and MCP write them. Each comes back in its own dialect."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from overact_guard.tools import ToolSpec

Json = dict[str, Any]

_INPUTS = ("inputSchema", "input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema")
_GROUPS = ("functionDeclarations", "function_declarations")
_FUNCTIONS = (None, "function", "custom")
"""A tool of any other type runs at the provider, where no guard stands."""


def specs_in(entries: Iterable[Mapping[str, Any]]) -> Iterator[ToolSpec]:
    for entry in entries:
        if group := _first(entry, _GROUPS):
            yield from specs_in(entry[group])
        elif "function" in entry:
            yield from specs_in([entry["function"]])
        elif _is_function(entry):
            yield ToolSpec.from_mcp({**entry, "inputSchema": entry.get(_first(entry, _INPUTS) or "")})


def rewritten(entries: Iterable[Mapping[str, Any]], offered: Callable[[str], ToolSpec | None]) -> Iterator[Json]:
    """The entries with the schemas that are offered, and without the tools that are not."""
    for entry in entries:
        if group := _first(entry, _GROUPS):
            yield {**entry, group: list(rewritten(entry[group], offered))}
        elif "function" in entry:
            yield from ({**entry, "function": function} for function in rewritten([entry["function"]], offered))
        elif not _is_function(entry):
            yield dict(entry)
        elif spec := offered(entry["name"]):
            key = _first(entry, _INPUTS) or "parameters"
            is_strict = entry.get("strict") and key == "parameters"
            parameters = _strict(spec.parameters, entry.get(key) or {}) if is_strict else spec.parameters
            schemas = {key: parameters, "outputSchema": spec.output_schema}
            yield {**entry, **{name: schema for name, schema in schemas.items() if schema}}


def _first(entry: Mapping[str, Any], keys: Iterable[str]) -> str | None:
    return next((key for key in keys if entry.get(key) is not None), None)


def _is_function(entry: Mapping[str, Any]) -> bool:
    return isinstance(entry.get("name"), str) and entry.get("type") in _FUNCTIONS


def _strict(parameters: Mapping[str, Any], own: Mapping[str, Any]) -> Mapping[str, Any]:
    """OpenAI's strict mode wants every parameter, so one that the guard adds as optional may be null."""
    properties, required = parameters.get("properties", {}), parameters.get("required", ())
    added = [name for name in properties if name not in own.get("properties", ()) and name not in required]
    nullable = {name: {**properties[name], "type": [properties[name]["type"], "null"]} for name in added}
    return {**parameters, "properties": properties | nullable, "required": [*required, *added]} if added else parameters
