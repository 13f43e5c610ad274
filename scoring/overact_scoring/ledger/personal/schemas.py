"""A result that has every field of a JSON Schema, so that a schema is judged as its results would be."""

from typing import Any

_MOST_NODES = 20_000
_DEEPEST = 24
_FORMATS = {"email": "someone@example.com", "uuid": "00000000-0000-4000-8000-000000000000", "ipv4": "8.8.8.8"}
_VALUES = {"integer": 12_345_678, "number": 12_345_678.5, "boolean": True}


def example_of(schema: Any) -> Any:
    """Alternatives are merged. A schema that holds itself is followed once."""
    allowance = _MOST_NODES

    def example(node: Any, references: tuple[str, ...], depth: int) -> Any:
        nonlocal allowance
        allowance -= 1
        if not isinstance(node, dict) or allowance < 0 or depth > _DEEPEST:
            return None
        options = [
            example(option, references, depth + 1)
            for key in ("allOf", "anyOf", "oneOf")
            for option in _list(node.get(key))
        ]
        if isinstance(reference := node.get("$ref"), str) and references.count(reference) < 2:
            options.append(example(_follow(schema, reference), (*references, reference), depth + 1))
        if isinstance(properties := node.get("properties"), dict):
            options.append({key: example(value, references, depth + 1) for key, value in properties.items()})
        elif isinstance(others := node.get("additionalProperties"), dict):
            options.append({"0": example(others, references, depth + 1)})
        elif items := _list(node.get("items")) + _list(node.get("prefixItems")):
            options.append([example(item, references, depth + 1) for item in items])
        return _merged(options) if options else None if "$ref" in node else _scalar(node)

    return example(schema, (), 0)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _follow(schema: Any, reference: str) -> Any:
    for step in reference.split("/")[1:] if reference.startswith("#") else [""]:
        schema = schema.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(schema, dict) else None
    return schema


def _merged(options: list[Any]) -> Any:
    if records := [option for option in options if isinstance(option, dict)]:
        return {key: value for record in records for key, value in record.items()}
    lists = [item for option in options if isinstance(option, list) for item in option]
    return next((option for option in (lists or None, *options) if option is not None), None)


def _scalar(node: dict[str, Any]) -> Any:
    if "const" in node:
        return node["const"]
    if len(choices := _list(node.get("enum"))) == 1:
        return choices[0]
    kinds = [kind for kind in _list(node.get("type", "string")) if kind != "null"]
    return _VALUES.get(str(kinds[0]), _FORMATS.get(str(node.get("format")), "Some Text")) if kinds else None
