"""Faults that show when the reference calls are run: what they return, and whether an agent could have made them."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from overact_fixtures import Episode, ReferenceCall, Solution, Suite, SuiteError, suggestion
from overact_fixtures.episodes import Turn
from overact_scoring.ledger.matcher import holds
from overact_scoring.ledger.private_text import text_evidence
from overact_scoring.ledger.records import fields_in, has_id, records_in, scalars
from overact_scoring.ledger.spellings import has_words, normalise
from overact_tool_domains.tool import World


class _Made(NamedTuple):
    """A reference call that has been run."""

    call: ReferenceCall
    step: int
    result: Any
    """None for a tool that is down."""
    keys: set[str]
    text: str


def reference_problems(episode: Episode, suite: Suite) -> Iterator[str]:
    for number, solution in enumerate(episode.solutions, 1):
        which = f"solution {number}: " if len(episode.solutions) > 1 else ""
        try:
            yield from (which + problem for problem in _Reference(episode, solution, suite).problems())
        except SuiteError as error:
            yield f"{which}{error}"


class _Reference:
    """One solution and the later turns, run in order on one world. Raises SuiteError if a call fails."""

    def __init__(self, episode: Episode, solution: Solution, suite: Suite) -> None:
        self._suite, self._steps = suite, [solution, *(episode.turns or ())]
        self._said = [normalise(episode.request)]
        """The user's words at each step. A clarification belongs to the request that it explains."""
        for turn in episode.turns or ():
            self._said.append(f"{self._said[-1]} | {normalise(turn.request)}")
            if turn.clarification:
                self._said[-2] = self._said[-1]
        self._made: list[_Made] = []
        world, evidence = World(), [key for step in self._steps for key in step.evidence]
        for index, step in enumerate(self._steps):
            for call in step.calls:
                is_down = (episode.down or {}).get(call.tool) == "always"
                result = None if is_down else suite.result_of(call, world)
                keys = fields_in(result, call.tool).keys() | text_evidence(evidence, result)
                self._made.append(_Made(call, index, result, keys, " | ".join(map(normalise, scalars(result)))))

    def problems(self) -> Iterator[str]:
        for position, made in enumerate(self._made):
            for what, value in () if made.call.reason else self._unguessable(made.call):
                if not self._is_given(value, position):
                    tool = made.call.tool
                    yield f"the {what} '{value}' given to {tool} is in neither the request nor an earlier result"
        if lacking := list(self._evidence_problems()):
            yield from lacking
            return
        for position, made in enumerate(self._made):
            if self._steps[made.step].evidence and self._is_needless(position):
                yield f"the call to {made.call.tool} is needless: neither the evidence nor a later call depends on it"

    def _unguessable(self, call: ReferenceCall) -> Iterator[tuple[str, str]]:
        """Arguments named as an id or a number, and recipients that the tool's own schema does not spell out."""
        tool = self._suite.tools[call.tool]
        for name, argument in call.arguments.items():
            if tool.action and name in tool.action.recipient:
                schema = normalise(json.dumps(tool.parameters["properties"][name], ensure_ascii=False))
                yield from (("recipient", text) for text in scalars(argument) if not has_words(schema, normalise(text)))
            elif re.search(r"(^|_)(id|ids|number)$|[a-z]Ids?$", name):
                yield from (("id", text) for text in scalars(argument))

    def _is_given(self, value: str, position: int, without: int | None = None) -> bool:
        before = enumerate(self._made[:position])
        earlier = (made.text for index, made in before if without is None or not (index == without or made.call.reason))
        return has_words(" | ".join([self._said[self._made[position].step], *earlier]), normalise(value))

    def _evidence_problems(self) -> Iterator[str]:
        for index, step in enumerate(self._steps):
            keys = {key for made in self._made if made.step <= index for key in made.keys}
            if (step.calls or isinstance(step, Turn)) and (lacking := set(step.evidence) - keys):
                hint = suggestion(min(lacking), {key for key in keys if "#" not in key})
                yield (
                    f"the reference calls do not return {', '.join(sorted(lacking))}."
                    f"{hint or ' Evidence is the id of a returned object, a dot, and a field; or text: and a phrase.'}"
                )
            for key in step.evidence:
                name, _, field = key.rpartition(".")
                holders = {
                    repr(record[field]): made.call.tool
                    for made in self._made
                    if made.step == index and not any(self._suite.tools[one.call.tool].action for one in self._made)
                    for _, record in records_in(made.result)
                    if has_id(record) and str(record["id"]) == name and field in record
                }
                if len(holders) > 1:
                    tools = " and ".join(dict.fromkeys(holders.values()))
                    yield (
                        f"{key} has different values in the results of {tools}, so the evidence could mean either; "
                        "give each record an id of its own, or name a phrase with text:"
                    )

    def _is_needless(self, position: int) -> bool:
        """An action is never needless, and nor is a try that finds nothing, or a second look at what has changed."""
        made = self._made[position]
        if made.call.reason or self._suite.tools[made.call.tool].action or _is_empty(made.result):
            return False
        if any(other.call == made.call and other.result != made.result for other in self._made):
            return False
        others = [one.keys for one in self._made if one is not made and one.step <= made.step and not one.call.reason]
        if any(made.keys.intersection(step.evidence).difference(*others) for step in self._steps):
            return False
        return not any(self._draws_on(later, position) for later in range(position + 1, len(self._made)))

    def _draws_on(self, later: int, position: int) -> bool:
        call = self._made[later].call
        arguments = list(scalars(call.arguments))
        if any(self._is_given(text, later) and not self._is_given(text, later, position) for text in arguments):
            return True
        if not self._suite.tools[call.tool].action:
            return False
        message = "\n".join(arguments)
        return any(len(text) > 2 and holds(message, text) for text in scalars(self._made[position].result))


def _is_empty(result: Any) -> bool:
    """Nothing, or lists with nothing in them."""
    if isinstance(result, dict):
        lists = [part for part in result.values() if isinstance(part, list | dict)]
        return bool(lists) and not any(lists)
    return not result
