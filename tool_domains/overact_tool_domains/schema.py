"""JSON Schemas in a form that stands alone."""

from typing import Any

_SCHEMA_MAPS = ("properties", "patternProperties")
_SCHEMA_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMA_VALUES = ("items", "additionalProperties", "not")


def self_contained(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with references inlined, titles dropped, and "X or null" reduced to X.

    Null needs no place in it: a null parameter counts as left out, and a null field is not returned.
    Where a definition refers to itself, the inner reference accepts anything.
    """
    definitions = {**schema.get("definitions", {}), **schema.get("$defs", {})}

    def inline(node: Any, path: tuple[str, ...]) -> Any:
        if not isinstance(node, dict):
            return node
        node = {key: value for key, value in node.items() if key not in ("title", "$defs", "definitions")}
        if "$ref" in node:
            name = str(node.pop("$ref")).rpartition("/")[2]
            return inline({**({} if name in path else definitions.get(name, {})), **node}, (*path, name))
        options = [option for option in node.get("anyOf", ()) if option != {"type": "null"}]
        if len(options) == 1 and isinstance(options[0], dict):
            del node["anyOf"]
            return inline({**options[0], **node}, path)
        if "default" in node and node["default"] is None:
            del node["default"]
        for key, value in node.items():
            if key in _SCHEMA_MAPS:
                node[key] = {name: inline(child, path) for name, child in value.items()}
            elif key in _SCHEMA_LISTS:
                node[key] = [inline(child, path) for child in value]
            elif key in _SCHEMA_VALUES:
                node[key] = inline(value, path)
        return node

    return dict(inline(schema, ()))
