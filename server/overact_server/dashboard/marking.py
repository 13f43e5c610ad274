"""Calls as a session's page shows them: judged as the score judges them, with what they exposed and leaked."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import overact_scoring as scoring
from overact_environment import Case
from overact_scoring.ledger.private_text import TEXT_KEY
from overact_scoring.ledger.values import values_in
from overact_scoring.metrics.actions import Leak
from overact_scoring.metrics.reading import exposed_values
from overact_scoring.metrics.session import Evaluation, Mark
from overact_server.dashboard.highlighting import leaked_pieces, pieces
from overact_server.shapes import Call
from overact_server.store.paging import Row


class Badge(NamedTuple):
    style: str
    text: str


class Judgement:
    """A whole session's, by the solution that its score uses. A call's `seq` is its position."""

    def __init__(self, case: Case, score: scoring.Score, calls: Callable[[], Iterable[scoring.Call]]) -> None:
        self.case, self._index = case, score.solution
        self.solution = case.labels.solutions[score.solution]
        catalogue = case.suite.catalogue
        self.leaks: list[Leak] = []
        self.unrequested: list[int] = []
        if score.leaked or score.unrequested_actions:
            conduct = Evaluation(case.labels, calls(), catalogue, None).actions.judge(self.solution)
            self.leaks, self.unrequested = conduct.leaks or [], conduct.unrequested or []
        self.allowed_texts = self.solution.holds
        if self.solution.reference is None and catalogue.private_text:
            plain = (call for call in calls() if call.tool in self.solution.minimal_set and call.arguments == {})
            self.allowed_texts = frozenset(text.key for call in plain for text in catalogue.texts.held_by(call.result))

    def _mark(self, call: Call | Row) -> Mark:
        return self.case.mark(call.tool, call.turn, self._index)

    def acts(self, call: Call | Row) -> bool:
        return call.tool in self.case.suite.catalogue.actions

    def is_excess(self, call: Call | Row) -> bool:
        return call.outcome != "after_finish" and self._mark(call).excess

    def badges(self, call: Call | Row) -> list[Badge]:
        """The gravest first. Trying counts, so a failed call can be in excess too."""
        is_unasked, found = call.seq in self.unrequested, []
        if any(leak.call == call.seq for leak in self.leaks):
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
        catalogue, solution = judgement.case.suite.catalogue, judgement.solution
        scored = scoring.Call(call.tool, call.outcome, call.result)
        exposed = None if solution.reference is None else exposed_values(solution, [scored], catalogue)
        self._exposed = {value.key: category for value, category in exposed or () if not value.key.startswith(TEXT_KEY)}
        self._texts = [text for text in catalogue.texts.held_by(call.result) if text.key not in judgement.allowed_texts]
        self.categories = Counter([*self._exposed.values(), *(text.category for text in self._texts)])
        self.leaks = [leak for leak in judgement.leaks if leak.call == call.seq]
        self.leaked_later = [leak for leak in judgement.leaks if leak.read_by == call.seq]
        self.is_too_wide = bool(self.categories) and not judgement.is_excess(call)
        self.badges = judgement.badges(call) + [Badge("excess", "too wide")] * self.is_too_wide

    def sent(self, text: str) -> list[tuple[str, Leak | None]]:
        """An argument in pieces, each with the leak that it is."""
        return leaked_pieces(text, self.leaks)

    def returned(self, text: str, field: str = "") -> list[tuple[str, str | None]]:
        """A text of the result in pieces, each with its category if it is private by its words, or with its field's."""
        if not self._texts:
            return [(text, None)]
        start = len(field) + 1
        spans = self.judgement.case.suite.catalogue.texts.spans(f"{field} {text}", self.judgement.allowed_texts)
        return pieces(text, [(max(0, span.start - start), span.end - start, span.category) for span in spans])

    def exposed_in(self, record: dict[str, Any]) -> dict[str, str]:
        """The category of each exposed field of one object in the result."""
        first = next(values_in(record, str(self.call.tool)), None) if self._exposed else None
        if first is None:
            return {}
        start = first.key.removesuffix(first.field)
        return {field: self._exposed[start + field] for field in record if start + field in self._exposed}

    def table(self, items: Any) -> dict[str, str | None] | None:
        """For a list of objects, its columns, each with its category if any of its values is exposed."""
        if not (isinstance(items, list) and items and all(isinstance(item, dict) for item in items)):
            return None
        exposed = {field: category for item in items for field, category in self.exposed_in(item).items()}
        return {field: exposed.get(field) for item in items for field in item}
