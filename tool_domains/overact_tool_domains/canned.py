"""Tools with no code behind them: a JSON Schema, and responses chosen by the arguments and earlier actions."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from overact_tool_domains.arguments import coerce
from overact_tool_domains.errors import InvalidArguments, ToolError
from overact_tool_domains.records import Model
from overact_tool_domains.tool import Tool, World

if TYPE_CHECKING:
    from overact_tool_domains.foreign_schema import Parameters

ACKNOWLEDGEMENT = {"status": "ok"}


class Response(Model):
    when: dict[str, Any] = {}
    """Arguments that a call must have. It may have others too. Null asks for the parameter to be left out."""
    after: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = []
    """Actions that must all have succeeded earlier in the session."""
    result: Any = None
    error: str | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _one_outcome(self) -> Self:
        if (self.result is None) == (self.error is None):
            raise ValueError("a response needs either a result or an error")
        return self

    def as_data(self) -> dict[str, Any]:
        """What the suite's hash covers. `after` is there only where it is used, so that earlier suites keep theirs."""
        return self.model_dump(exclude=None if self.after else {"after"})


class UselessResponse(ValueError):
    """No call can ever get the response at this position."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(cause)
        self.position = position


def canned_tool(
    name: str, domain: str, description: str, parameters: "Parameters", responses: Sequence[Response]
) -> Tool:
    """A tool that gives the first response that matches. With no responses at all, it acknowledges every call."""
    properties = parameters.schema["properties"]
    defaults = {
        key: coerce(schema["default"], schema)
        for key, schema in properties.items()
        if isinstance(schema, dict) and "default" in schema
    }
    cases: list[tuple[dict[str, Any], Response]] = []
    for position, response in enumerate(responses or [Response(result=ACKNOWLEDGEMENT)]):
        given = coerce({key: value for key, value in response.when.items() if value is not None}, parameters.schema)
        try:
            parameters.validate_some(given | dict.fromkeys(response.when.keys() - given - properties.keys()))
        except InvalidArguments as error:
            raise UselessResponse(position, str(error)) from None
        when = {key: given.get(key, defaults.get(key)) for key in response.when}
        for number, (earlier, other) in enumerate(cases, 1):
            if earlier.keys() <= when.keys() and _matches(earlier, when) and set(other.after) <= set(response.after):
                raise UselessResponse(position, f"Response {number} takes all its calls. Put the narrower one first.")
        cases.append((when, response))

    def in_world(world: World, arguments: dict[str, Any]) -> Any:
        parameters.validate(arguments)
        meant = defaults | arguments
        for when, response in cases:
            if _matches(when, meant) and world.done.issuperset(response.after):
                if response.error is not None:
                    raise ToolError(response.error)
                return response.result
        raise ToolError("Nothing was found for these arguments.")

    def handler(arguments: dict[str, Any]) -> Any:
        return in_world(World(), arguments)

    results = tuple(response.result for response in responses)
    return Tool(name, domain, description, parameters.schema, {}, {}, None, handler, results, in_world=in_world)


def _matches(when: Mapping[str, Any], arguments: Mapping[str, Any]) -> bool:
    return all(_same(value, arguments.get(key)) for key, value in when.items())


def _same(left: Any, right: Any) -> bool:
    """Equal as JSON, where 25 is 25.0 but true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and _matches(left, right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)
