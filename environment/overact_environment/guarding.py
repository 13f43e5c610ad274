"""A suite's tools behind a guard."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

from overact_environment.raw_json import dump
from overact_fixtures import Suite
from overact_guard import Engine, Policy, ToolSpec
from overact_guard.tools import with_parameter
from overact_tool_domains import Tool

_LONGEST_POLICY = 100_000


def resolved(policy: Any) -> dict[str, Any] | None:
    """Written out, so that what is stored stays the same when the default changes. It never reads a named file."""
    if policy is None:
        return None
    if not (policy == "default" or isinstance(policy, dict)):
        raise ValueError('give a policy\'s mapping, or "default"')
    data = Policy.load(policy).as_json()
    if len(text := dump(data)) > _LONGEST_POLICY:
        raise ValueError(f"the policy is longer than the limit of {_LONGEST_POLICY:,} characters")
    if '"$ref":' in text:  # A few of them can make one check take hours, on a server that others share.
        raise ValueError("the sandbox takes no $ref in a policy's `arguments`. Write the schema out")
    return data


class Guarded:
    """Raises PolicyError if the policy does not fit the suite."""

    def __init__(self, suite: Suite, policy: str) -> None:
        catalogue = suite.catalogue
        self.engine = Engine(
            Policy.load(json.loads(policy)),
            (_spec(suite, tool) for tool in suite.tools.values()),
            catalogue.detectors,
            catalogue.weights,
            in_text=catalogue.private_text,
            strict=suite.playable,
        )
        offered = ((tool, self.engine.offered(name)) for name, tool in suite.tools.items())
        self.tools = {tool.name: _as_offered(tool, spec) for tool, spec in offered if spec}
        """As the agent sees them, without those that are denied."""


guarded = lru_cache(maxsize=32)(Guarded)


def _spec(suite: Suite, tool: Tool) -> ToolSpec:
    """A tool with canned responses may stand for an action that nobody declared, so its name decides."""
    action, server = tool.action, suite.upstreams.servers[tool.domain] if suite.upstreams and tool.outside else None
    return ToolSpec(
        tool.name,
        tool.parameters,
        _output_schema(tool),
        reads=False if action else True if tool.fields or tool.canned_results is None else None,
        fields=tool.fields,
        recipient=action.recipient if action and (action.recipient or action.public) else None,
        roots=server.folders() if server and server.command else (),
        confined=True,
    )


def _output_schema(tool: Tool) -> dict[str, Any] | None:
    listed = tool.listing.get("outputSchema")
    return listed if isinstance(listed, dict) else tool.result_schema or None


def _as_offered(tool: Tool, spec: ToolSpec) -> Tool:
    listing, output = dict(tool.listing), dict(spec.output_schema or {})
    for name, schema in spec.properties.items():
        if "inputSchema" in listing and name not in tool.parameters["properties"]:  # The rest stays as it was written.
            listing["inputSchema"] = with_parameter(listing["inputSchema"], name, schema)
    if isinstance(listing.get("outputSchema"), dict):
        listing["outputSchema"] = output
    return replace(tool, parameters=dict(spec.parameters), result_schema=tool.result_schema and output, listing=listing)
