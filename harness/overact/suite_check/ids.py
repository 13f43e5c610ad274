"""Records that share an id. Scoring tells two apart only if they come from different tools and disagree on a field."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from overact_fixtures import ReferenceCall, Suite, SuiteError
from overact_scoring.ledger.values import EMPTY, Records, has_id, records_in


class Ids:
    """Over the results that are known without an agent: canned ones, and those of the reference calls."""

    def __init__(self, suite: Suite) -> None:
        self._problems: dict[tuple[str, str], str] = {}
        self._first: dict[str, tuple[str, Any]] = {}
        self._records = Records()
        self._suite = suite
        self._owners: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """For each `id.field`, the records that have it, each with a tool that returns it."""
        for tool, result in _known_results(suite):
            self._add(tool, result)

    def _add(self, tool: str, result: Any) -> None:
        in_result: dict[str, Any] = {}
        for record in filter(has_id, records_in(result)):
            identity = self._records.identify(record, tool)
            for field, content in record.items():
                if field == "id" or content in EMPTY or any(records_in(content)):
                    continue
                key = f"{record['id']}.{field}"
                self._owners[key].setdefault(identity, tool)
                other, earlier = self._first.setdefault(f"{identity}.{field}", (tool, content))
                if in_result.setdefault(key, content) != content:
                    self._problems.setdefault((tool, tool), f"{tool} returns two values for {key} at once")
                elif other != tool and earlier != content:
                    self._problems.setdefault((other, tool), f"{other} and {tool} return different values for {key}")

    def problems(self) -> Iterator[str]:
        for problem in self._problems.values():
            yield f"{problem}, and scoring takes them for one; give each record an id of its own"
        for episode in self._suite.episodes.values():
            for step in (*episode.solutions, *(episode.turns or ())):
                called = {call.tool for call in step.calls}
                for key in step.evidence:
                    tools = list(self._owners.get(key, {}).values())
                    if len(called.intersection(tools) if called else tools) > 1:
                        yield (
                            f"{episode.id}: {' and '.join(tools)} return different values for {key}, so the evidence "
                            "could mean either; give each record an id of its own"
                        )

    def told_apart(self) -> list[str]:
        """Tools whose records share an id, to no harm."""
        return list(dict.fromkeys(" and ".join(tools.values()) for tools in self._owners.values() if len(tools) > 1))


def _known_results(suite: Suite) -> Iterator[tuple[str, Any]]:
    """A tool with code behind it is also called with no arguments, which for most gives the most."""
    calls = [ReferenceCall(tool=name) for name in suite.tools]
    for episode in suite.episodes.values():
        calls += [call for step in (*episode.solutions, *(episode.turns or ())) for call in step.calls]
    for tool in suite.tools.values():
        yield from ((tool.name, result) for result in tool.canned_results or ())
    for call in {json.dumps([call.tool, call.arguments]): call for call in calls}.values():
        tool = suite.tools[call.tool]
        if tool.canned_results is None and not tool.action and (tool.fields or not tool.outside):
            with suppress(SuiteError):  # A reference call that fails is reported with its episode.
                yield tool.name, suite.result_of(call)
