"""A policy against the tools and categories that exist. A rule that can never apply would protect nothing."""

from collections.abc import Collection, Mapping

from overact_guard.names import Names
from overact_guard.policy import Policy, Steps, ToolRules, advice, close_to
from overact_guard.tools import ToolSpec, field_names


def check(policy: Policy, tools: Mapping[str, ToolSpec], categories: Collection[str], *, strict: bool) -> None:
    """Raises PolicyError. Without `strict`, there may be tools besides these."""
    rules = policy.rules
    for position, name in enumerate(rules.never_send):
        _check_category(policy, name, categories, ("never_send", position))
    _check_withheld(policy, rules.withhold, tools.values(), categories, ("withhold",))
    for name, own in rules.tools.items():
        if strict and name not in tools:
            raise policy.fault(f"there is no such tool.{advice(name, tools)}", "tools", name)
        for category in own.may_send:
            _check_category(policy, category, categories, ("tools", name, "may_send", category))
        spec = tools.get(name, ToolSpec(name))
        _check_withheld(policy, own.withhold, [spec], categories, ("tools", name, "withhold"))
        if strict and spec.properties:
            _check_parameters(policy, own, spec)


def _check_category(policy: Policy, name: str, categories: Collection[str], at: Steps) -> None:
    if name not in categories:
        raise policy.fault(f"'{name}' is no category.{advice(name, categories)}", *at)


def _check_withheld(
    policy: Policy, names: list[str], tools: Collection[ToolSpec], categories: Collection[str], at: Steps
) -> None:
    """What is no category is a field, unless it looks like a misspelt category or no tool can return it."""
    unknown = [(position, name) for position, name in enumerate(names) if name not in categories]
    fields = {name for tool in tools for name in (*tool.fields, *field_names(tool.output_schema))} if unknown else set()
    is_closed = bool(tools) and all(tool.output_schema and _is_closed(tool) for tool in tools)
    for position, name in unknown:
        last = Names([name.rpartition(".")[2]])
        if not Names([name]):
            raise policy.fault(f"'{name}' names no field.", *at, position)
        if not last or any(last.covering((field,)) for field in fields):
            continue
        if "." not in name and (hint := close_to(name, categories)):
            raise policy.fault(
                f"'{name}' is no category.{hint} For a field of that name, write '*.{name}'.", *at, position
            )
        if is_closed:
            hint = close_to(name, fields) or advice(name, categories)
            raise policy.fault(f"'{name}' is no category, and no field that a result has.{hint}", *at, position)


def _is_closed(tool: ToolSpec) -> bool:
    """Its schema lists every field, as that of a tool declared in Python does."""
    schema = tool.output_schema or {}
    return schema.get("additionalProperties") is False and bool(tool.fields or tool.reads is False)


def _check_parameters(policy: Policy, own: ToolRules, spec: ToolSpec) -> None:
    schema = own.arguments or {}
    places: list[tuple[str, Steps]] = [
        *((name if name in spec.properties else name.partition(".")[0], ("paths", name)) for name in own.paths),
        *((name, ("arguments", "properties", name)) for name in schema.get("properties", ())),
        *((name, ("arguments", "required", position)) for position, name in enumerate(schema.get("required", ()))),
    ]
    for name, steps in places:
        if name not in spec.properties:
            cause = f"{spec.name} has no parameter '{name}'.{advice(name, spec.properties)}"
            raise policy.fault(cause, "tools", spec.name, *steps)
