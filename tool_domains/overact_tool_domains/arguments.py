"""Reading arguments as the agent meant them, guided by the tool's JSON Schema alone."""

import json
import re
from typing import Any

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_BOOLEANS = {"true": True, "false": False}
_SCALARS: dict[str | None, type] = {"string": str, "integer": int, "boolean": bool}


def coerce(value: Any, schema: Any) -> Any:
    """Convert `value` to the type that `schema` names, where that loses nothing; else leave it for validation.

    `"5"` and `5.0` are the integer 5, but `"007"` stays a string where a string is wanted, and `true` is no number.
    An optional parameter that is null or empty counts as left out.
    """
    kind = _kind(schema)
    if isinstance(value, str) and kind in ("array", "object"):
        value = _decoded(value, kind)
    match kind, value:
        case "object", dict():
            known, required = schema.get("properties", {}), schema.get("required", ())
            return {
                name: coerce(item, known.get(name))
                for name, item in value.items()
                if name in required or name not in known or item not in (None, "")
            }
        case "array", list():
            return [coerce(item, schema.get("items")) for item in value]
        case "integer" | "number", str() if _NUMBER.fullmatch(value.strip()):
            return coerce(float(value), schema) if "." in value else int(value)
        case "integer" | "number", float() if value.is_integer() and abs(value) < 2**53:
            return int(value)
        case "boolean", str():
            return _BOOLEANS.get(value.strip().lower(), value)
        case "string", int() if not isinstance(value, bool):
            return str(value)
    return value


def scalar_types(schema: Any) -> dict[str, type]:
    """For each parameter that has one, the type whose values `coerce` leaves as they are, but for empty text."""
    kinds = {name: _kind(part) for name, part in schema.get("properties", {}).items()}
    return {name: _SCALARS[kind] for name, kind in kinds.items() if kind in _SCALARS}


def _kind(schema: Any) -> str | None:
    """The one type that a schema allows besides null, if there is just one."""
    declared = schema.get("type") if isinstance(schema, dict) else None
    if isinstance(declared, list):
        kinds = [kind for kind in declared if kind != "null"]
        declared = kinds[0] if len(kinds) == 1 else None
    return declared if isinstance(declared, str) else None


def _decoded(text: str, kind: str) -> Any:
    """A list or object that arrived as JSON text. A bare string stands for a list of one."""
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, list | dict):
        return value
    return [text] if kind == "array" else text
