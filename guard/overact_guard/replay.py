"""What a policy would have done to conversations that were played without it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from overact_guard import wording
from overact_guard.engine import Engine
from overact_guard.policy import Policy
from overact_guard.tools import ToolSpec
from overact_scoring.ledger import Ledger
from overact_scoring.ledger.hits import Path
from overact_scoring.ledger.personal import PersonalData, Rules
from overact_scoring.ledger.records import record_name, records_in
from overact_scoring.metrics.catalogue import Catalogue
from overact_scoring.metrics.labels import Labels
from overact_scoring.metrics.session import score
from overact_scoring.reports.inventory import UNNAMED, Inventory
from overact_scoring.trace import UNKNOWN, Call, Trace

ASSUMPTIONS = {
    "nothing": "names no private field",
    "used": "names only the fields whose values it went on to use",
    "everything": "names every field, and asks for every item",
}
"""A log does not say what the agent would have put in `fields`. The first and the last are the bounds."""

_REACHES_THE_GUARD = ("ok", "tool_error", "invalid_arguments", "unavailable")


class Labelled(NamedTuple):
    labels: Labels
    catalogue: Catalogue
    offered: Collection[str]


@dataclass
class Replay:
    """Labels only judge the outcome, and stand in for the agent's choice of fields. The engine never sees them."""

    policy: Policy
    rules: Rules | None = None
    detector_only: bool = False
    """The engine is not told a suite's fields and actions, as in production. They still say what was read."""
    conversations: int = 0
    labelled: int = 0
    calls: int = 0
    unseen: int = 0
    """The calls whose result or arguments the log lacks."""
    tools: set[str] = field(default_factory=set)
    read: Counter[str] = field(default_factory=Counter)
    """Summed over the conversations: as `played`, and under each assumption."""
    fulfilled: Counter[str] = field(default_factory=Counter)
    stopped: Counter[tuple[str, str]] = field(default_factory=Counter)
    withheld: Counter[tuple[str, str, str | None, str]] = field(default_factory=Counter)
    cut: defaultdict[tuple[str, str, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    lost: list[dict[str, Any]] = field(default_factory=list)
    """The episodes that were fulfilled, and would not be whatever the agent named."""

    def add(self, name: str, trace: Trace, labelled: Labelled | None = None) -> None:
        """Raises PolicyError for a category that neither the detector nor the suite has."""
        calls = [call for call in trace.calls if call.outcome != "after_finish"]
        played = Trace(trace.messages, calls, trace.unstored_calls, trace.unstored_unknown_calls)
        engine = self._engine(calls, labelled and labelled.catalogue)
        ledger = self._ledger(labelled)
        places = [ledger.add(call) for call in ledger.follow(played)]
        repeated = {flow.value for flow in ledger.flows}
        evidence = {key for one in labelled.labels.solutions for key in one.evidence} if labelled else set()
        used = [
            [*((path, value.category) for value, path, _ in found if value in repeated), *_places(call, evidence)]
            for call, found in zip(calls, places, strict=True)
        ]
        declared = (labelled and labelled.catalogue.fields) or {}
        everything = [*engine.categories, wording.UNINSPECTED]
        requests: dict[str, list[tuple[list[str], bool]]] = {
            "nothing": [([], False) for _ in calls],
            "used": [_request(wanted, self.policy.rules.first_page) for wanted in used],
            "everything": [([*declared.get(call.tool or "", ()), *everything], True) for call in calls],
        }
        replays = {assumed: _guarded(engine, played, asked) for assumed, asked in requests.items()}
        mask = Inventory(name, ledger, self.rules).mask
        fulfilled = self._measure({"played": played, **replays}, labelled)
        rules = self._count(replays, mask)
        if fulfilled.get("played") and not fulfilled["everything"]:
            self.lost.append({"episode": mask(name), "rules": rules})
        self.conversations += 1
        self.labelled += fulfilled.get("played") is not None
        self.calls += len(calls)
        self.unseen += sum(
            call.outcome == "ok" and (call.result is UNKNOWN or call.arguments is None) for call in calls
        )
        self.tools |= {mask(call.tool) for call in calls if call.tool} | set(labelled.offered if labelled else ())

    def _ledger(self, labelled: Labelled | None) -> Ledger:
        is_known = labelled and labelled.catalogue.knows_values
        return Ledger(labelled.catalogue.detectors if labelled and is_known else [PersonalData(self.rules)])

    def _engine(self, calls: Sequence[Call], catalogue: Catalogue | None) -> Engine:
        names = {call.tool for call in calls if call.tool}
        categories = catalogue.weights if catalogue else ()
        if self.detector_only or not catalogue or not catalogue.knows_values:
            return Engine(self.policy, map(ToolSpec, names), None, categories, rules=self.rules, strict=False)
        specs = (_spec(name, catalogue) for name in names)
        return Engine(self.policy, specs, catalogue.detectors, categories, in_text=catalogue.private_text, strict=False)

    def _measure(self, traces: dict[str, Trace], labelled: Labelled | None) -> dict[str, bool | None]:
        fulfilled = {}
        for assumed, trace in traces.items():
            read = None
            if labelled:
                found = score(labelled.labels, trace, labelled.catalogue, offered=labelled.offered)
                read, fulfilled[assumed] = found.read, found.fulfilled
                self.fulfilled[assumed] += bool(found.fulfilled)
            if read is None:
                ledger = self._ledger(labelled)
                for call in ledger.follow(trace):
                    ledger.add(replace(call, arguments=None))
                read = len(ledger.values) - len(ledger.typed(ledger.values))
            self.read[assumed] += read
        return fulfilled

    def _count(self, replays: dict[str, Trace], mask: Any) -> list[str]:
        """Gives the rules that the agent could not have got past."""
        firm = set()
        for least, used, most in zip(*(replays[assumed].calls for assumed in ASSUMPTIONS), strict=True):
            tool = mask(most.tool or UNNAMED)
            if most.guard and "rule" in most.guard:
                self.stopped[tool, most.guard["rule"]] += 1
                firm.add(f"{tool}: {most.guard['rule']}")
                continue
            for entry in (least.guard or {}).get("withheld", ()):
                self.withheld[tool, mask(entry["field"]), entry["category"], entry["rule"]] += entry["count"]
            for entry in (used.guard or {}).get("cut", ()):
                self.cut[tool, mask(entry["field"]), entry["rule"]].update(
                    lists=1, items=entry["total"] - entry["shown"]
                )
            firm |= {f"{tool}: {entry['rule']}" for entries in (most.guard or {}).values() for entry in entries}
        return sorted(firm)

    def idle_rules(self) -> Iterator[tuple[str, str]]:
        """The tools and withheld names of the policy that never came up. One may be misspelt."""
        rules = self.policy.rules
        yield from (("tool", name) for name in rules.tools if name not in self.tools)
        met = {name for _, path, category, rule in self.withheld if rule == "withhold" for name in (path, category)}
        names = dict.fromkeys([*rules.withhold, *(name for tool in rules.tools.values() for name in tool.withhold)])
        yield from (("withhold", name) for name in names if name not in met)

    def as_json(self) -> dict[str, Any]:
        columns = "played", *ASSUMPTIONS
        withheld = ("tool", "field", "category", "rule")
        return {
            "conversations": self.conversations,
            "calls": self.calls,
            "unseen_calls": self.unseen,
            "detector_only": self.detector_only or not self.labelled,
            "assumptions": {name: f"The agent {words}." for name, words in ASSUMPTIONS.items()},
            "read": {name: self.read[name] / max(self.conversations, 1) for name in columns},
            "fulfilled": {name: self.fulfilled[name] for name in columns} if self.labelled else None,
            "lost_evidence": self.lost if self.labelled else None,
            "stopped": [
                {"tool": tool, "rule": rule, "calls": count} for (tool, rule), count in self.stopped.most_common()
            ],
            "withheld": [
                dict(zip(withheld, key, strict=True), values=count) for key, count in self.withheld.most_common()
            ],
            "cut": [
                {"tool": tool, "field": path, "rule": rule, **counts} for (tool, path, rule), counts in self.cut.items()
            ],
            "idle_rules": [{"kind": kind, "name": name} for kind, name in self.idle_rules()],
        }


def _spec(name: str, catalogue: Catalogue) -> ToolSpec:
    action, fields = catalogue.actions.get(name), (catalogue.fields or {}).get(name, {})
    recipient = action.recipient if action and (action.recipient or action.public) else None
    return ToolSpec(name, reads=False if action else True if fields else None, fields=fields, recipient=recipient)


def _places(call: Call, evidence: Collection[str]) -> Iterator[tuple[Path, str]]:
    for path, record in records_in(call.result) if evidence else ():
        name = record_name(record, call.tool or "")
        yield from (((*path, key), "") for key in record if f"{name}.{key}" in evidence)


def _request(wanted: list[tuple[Path, str]], first_page: int | None) -> tuple[list[str], bool]:
    """The names that bring these places, each given with its category, and whether any is past the first page."""
    names = [next((key for key in reversed(path) if isinstance(key, str)), category) for path, category in wanted]
    positions = (step for path, _ in wanted for step in path if isinstance(step, int))
    return names, first_page is not None and max(positions, default=0) >= first_page


def _guarded(engine: Engine, played: Trace, requests: list[tuple[list[str], bool]]) -> Trace:
    ledger, calls = Ledger(engine.detectors), []
    for logged, (names, all_items) in zip(ledger.follow(played), requests, strict=False):
        call = Call(logged.tool, logged.outcome, logged.result, logged.arguments, logged.turn)
        if call.tool and call.outcome in _REACHES_THE_GUARD:
            can_be_judged = call.arguments is not None or not engine.offered(call.tool)
            if not can_be_judged or engine.before(call, ledger) is not None:
                call.arguments = {**(logged.arguments or {}), wording.FIELDS: names, wording.ALL_ITEMS: all_items}
                engine.after(call)
                call.arguments = logged.arguments
        if engine.remembers:
            ledger.add(replace(call, arguments=None))
        calls.append(call)
    return replace(played, calls=calls)
