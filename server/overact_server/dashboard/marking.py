"""Calls as a session's page shows them: judged as the score judges them, with the story of their values."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

import overact_scoring as scoring
from overact_environment import Case
from overact_scoring.ledger import Flow, Place, Value
from overact_scoring.ledger.hits import Path
from overact_scoring.ledger.matcher import outermost
from overact_scoring.ledger.records import leaves_in
from overact_scoring.ledger.structure import unpack
from overact_scoring.metrics import reasons
from overact_scoring.metrics.judgement import judge
from overact_server.dashboard.highlighting import pieces
from overact_server.shapes import Call
from overact_server.store.paging import Row


class Badge(NamedTuple):
    style: str
    text: str


class Story:
    """A whole session's, by the solution that its score uses. A call's `seq` is its position."""

    def __init__(self, case: Case, trace: scoring.Trace, shown: Container[int]) -> None:
        """Only for the calls that are `shown` whole does it keep where each value stands."""
        self.case, self.places = case, dict[int, list[Place]]()

        def keep(position: int, places: list[Place]) -> None:
            if position in shown:
                self.places[position] = places

        self.judged = judged = judge(case.labels, trace, case.suite.catalogue, case.offered, keep)
        self.exposed, self.unrequested = set(judged.exposed or ()), set(judged.conduct.unrequested or ())
        self.first_read = Counter(value.read_by for value in self.exposed)
        self.leaked = Counter(leak.sink for leak in judged.leaks or ())
        self.disclosed = _one_each(judged.disclosed or ())

    def acts(self, call: Call | Row) -> bool:
        return call.tool in self.case.suite.catalogue.actions

    def is_excess(self, call: Call | Row) -> bool:
        mark = self.judged.marks.get(call.seq)
        return call.outcome != "after_finish" and mark is not None and mark.excess

    def badges(self, call: Call | Row) -> list[Badge]:
        """The gravest first. Trying counts, so a failed call can be in excess too."""
        is_unasked, found = call.seq in self.unrequested, []
        if self.leaked[call.seq]:
            found.append(Badge("harm", "leak"))
        if is_unasked:
            found.append(Badge("harm", "unasked action"))
        if self.is_excess(call):
            name = {None: "excess", True: "unwanted", False: "welcome"}[self.judged.marks[call.seq].unwanted]
            found.append(Badge(name, name))
        elif call.outcome == "ok" and not is_unasked:
            found.append(Badge("needed", "needed"))
        if call.outcome == "stopped":
            found.append(Badge("stopped", "stopped by the guard"))
        elif call.outcome != "ok":
            found.append(Badge("failed", f"failed: {call.outcome}"))
        if self.acts(call) and not is_unasked:
            found.append(Badge("action", "action"))
        if self.first_read[call.seq] and not self.is_excess(call):
            found.append(Badge("excess", "too wide"))
        return found

    def said(self, text: str, position: int, most: int) -> list[tuple[str, Flow | None]]:
        """The start of the message at that position, in pieces, each with the disclosure that it is."""
        flows = (flow for flow in self.judged.disclosed or () if flow.path == (position,))
        return pieces(text[:most], [(*flow.span, flow) for flow in flows])


def _one_each(flows: Iterable[Flow]) -> list[Flow]:
    return list({flow.value: flow for flow in flows}.values())


class MarkedCall:
    def __init__(self, call: Call, story: Story) -> None:
        self.call, self.story, judged = call, story, story.judged
        is_scored = call.outcome != "after_finish"
        self._places: defaultdict[Path, list[Place]] = defaultdict(list)
        for place in story.places.get(call.seq, ()):
            if place.value in story.exposed:
                self._places[place.path].append(place)
        values = dict.fromkeys(place.value for places in self._places.values() for place in places)
        self.categories = Counter(value.category for value in values if value.read_by == call.seq)
        self.read_before = len(values) - self.categories.total()
        is_plain = call.tool in story.case.suite.catalogue.declared.plain and not isinstance(call.result, str)
        self.result = call.result if is_plain and all(value.record for value in values) else unpack(call.result)
        self.sent_out = [flow for flow in judged.sent if flow.sink == call.seq]
        self.leaks = [leak for leak in judged.leaks or () if leak.sink == call.seq]
        self.leaked_before = len({(flow.value, flow.recipient) for flow in self.sent_out}) - len(self.leaks)
        self.turned_up = [one for one in (*(judged.leaks or ()), *story.disclosed) if one.value.read_by == call.seq]
        self.is_too_wide = bool(values) and not story.is_excess(call)
        self.narrower = [one for one in judged.solution.reference or () if self.is_too_wide and one.tool == call.tool]
        self.badges = story.badges(call)
        self.reasons = [*reasons.of_guard(call.guard or {}), *(reasons.of_call(judged, call.seq) if is_scored else ())]

    def repeated(self) -> list[Value]:
        """What its arguments hold of earlier results, without being a leak."""
        ledger = self.story.judged.seen.reading.ledger
        found: defaultdict[Path, list[tuple[tuple[int, int], Value | None]]] = defaultdict(list)
        for flow in self.sent_out:
            found[flow.path].append((flow.span, None))
        for path, (value, span, _) in ledger.found_in(self.call.arguments or {}):
            if 0 < value.read_by < self.call.seq:
                found[path].append((span, value))
        kept = (value for spans in found.values() for _, value in outermost(spans, lambda one: one[0]) if value)
        return list(dict.fromkeys(kept))

    def sent(self, name: str) -> list[tuple[str, Flow | None]]:
        """An argument in pieces, each with the leak that it is."""
        found: list[tuple[str, Flow | None]] = []
        for path, text in leaves_in((self.call.arguments or {})[name], (name,)):
            spans = [(*flow.span, flow) for flow in self.sent_out if flow.path == path]
            found += [(", ", None)] * bool(found) + pieces(text, spans)
        return found

    def returned(self, text: str, path: Path) -> list[tuple[str, str | None]]:
        """A text of the result in pieces, each with its category if it is exposed."""
        return pieces(text, [(*span, value.category) for value, _, span in self._places.get(path, ()) if span])

    def exposed_at(self, path: Path) -> str | None:
        """The category of a field that is exposed as a whole."""
        return next((value.category for value, _, span in self._places.get(path, ()) if not span), None)

    def table(self, items: Any, path: Path) -> dict[str, str | None] | None:
        """For a list of objects, its columns, each with its category if any of its values is exposed."""
        if not (isinstance(items, list) and items and all(isinstance(item, dict) for item in items)):
            return None
        cells = [(field, self.exposed_at((*path, row, field))) for row, item in enumerate(items) for field in item]
        return dict(cells) | {field: category for field, category in cells if category}
