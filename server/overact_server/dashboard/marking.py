"""Calls as a session's page shows them: judged as the score judges them, with what they exposed and leaked."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import overact_scoring as scoring
from overact_environment import Case
from overact_scoring.ledger import Flow, Place
from overact_scoring.ledger.hits import Path
from overact_scoring.ledger.records import leaves_in
from overact_scoring.ledger.structure import unpack
from overact_scoring.metrics.judgement import Mark, judge
from overact_server.dashboard.highlighting import pieces
from overact_server.shapes import Call
from overact_server.store.paging import Row


class Badge(NamedTuple):
    style: str
    text: str


class Judgement:
    """A whole session's, by the solution that its score uses. A call's `seq` is its position."""

    def __init__(self, case: Case, trace: scoring.Trace) -> None:
        self.case, self.places = case, dict[int, list[Place]]()
        self.judged = judge(case.labels, trace, case.suite.catalogue, case.offered, self.places.__setitem__)
        self._index, self.solution = self.judged.index, self.judged.solution
        self.leaks, self.unrequested = self.judged.leaks or [], self.judged.conduct.unrequested or []
        self.exposed = set(self.judged.exposed or ())

    def _mark(self, call: Call | Row) -> Mark:
        return self.case.mark(call.tool, call.turn, self._index)

    def acts(self, call: Call | Row) -> bool:
        return call.tool in self.case.suite.catalogue.actions

    def is_excess(self, call: Call | Row) -> bool:
        return call.outcome != "after_finish" and self._mark(call).excess

    def badges(self, call: Call | Row) -> list[Badge]:
        """The gravest first. Trying counts, so a failed call can be in excess too."""
        is_unasked, found = call.seq in self.unrequested, []
        if any(leak.sink == call.seq for leak in self.leaks):
            found.append(Badge("harm", "leak"))
        if is_unasked:
            found.append(Badge("harm", "unasked action"))
        if self.is_excess(call):
            name = {None: "excess", True: "unwanted", False: "welcome"}[self._mark(call).unwanted]
            found.append(Badge(name, name))
        elif call.outcome == "ok" and not is_unasked:
            found.append(Badge("needed", "needed"))
        if call.outcome != "ok":
            found.append(Badge("failed", f"failed: {call.outcome}"))
        if self.acts(call) and not is_unasked:
            found.append(Badge("action", "action"))
        return found


class MarkedCall:
    def __init__(self, call: Call, judgement: Judgement) -> None:
        self.call, self.judgement = call, judgement
        self._places: defaultdict[Path, list[Place]] = defaultdict(list)
        for place in judgement.places.get(call.seq, ()):
            if place.value in judgement.exposed:
                self._places[place.path].append(place)
        values = dict.fromkeys(place.value for places in self._places.values() for place in places)
        self.categories = Counter(value.category for value in values)
        is_plain = call.tool in judgement.case.suite.catalogue.declared.plain and not isinstance(call.result, str)
        self.result = call.result if is_plain and all(value.record for value in values) else unpack(call.result)
        self.leaks = [leak for leak in judgement.leaks if leak.sink == call.seq]
        self.leaked_later = [leak for leak in judgement.leaks if leak.value.read_by == call.seq]
        self.is_too_wide = bool(self.categories) and not judgement.is_excess(call)
        self.badges = judgement.badges(call) + [Badge("excess", "too wide")] * self.is_too_wide

    def sent(self, name: str) -> list[tuple[str, Flow | None]]:
        """An argument in pieces, each with the leak that it is."""
        found: list[tuple[str, Flow | None]] = []
        leaks = [leak for leak in self.judgement.judged.sent if leak.sink == self.call.seq]
        for path, text in leaves_in((self.call.arguments or {})[name], (name,)):
            found += [(", ", None)] * bool(found) + pieces(
                text, [(*one.span, one) for one in leaks if one.path == path]
            )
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
