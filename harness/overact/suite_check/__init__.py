"""`overact suite check`: proof that a suite's labels agree with its tools and with each other."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from overact.suite_check.agents import agent_problems
from overact.suite_check.labels import MOST_SOLUTIONS, label_problems, pair_problems
from overact.suite_check.references import reference_problems
from overact_environment.dialects import dialect_notes
from overact_fixtures import Suite
from overact_fixtures.pass_through import is_undecided, rehearsed
from overact_scoring.ledger.private_text import BYTES

__all__ = ["MOST_SOLUTIONS", "Findings", "check_suite"]

_NEED_CALLS = ("reference calls succeed", "ids come from the request or an earlier result")
_NEED_EVIDENCE = (
    "reference calls return the evidence",
    "no reference call can be dropped",
    "the reference agent is exact",
    "the silent agent is never fulfilled",
)


@dataclass
class Findings:
    episodes: int
    problems: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """For each check that lacks reference calls or evidence, the number of episodes that it left out."""
    notes: list[str] = field(default_factory=list)
    """What is allowed, but may come as a surprise."""


def check_suite(suite: Suite) -> Findings:
    undecided = [tool.name for tool in suite.tools.values() if is_undecided(tool)]
    if suite.upstreams:
        suite = replace(suite, tools={name: rehearsed(tool) for name, tool in suite.tools.items()})
    findings = Findings(len(suite.episodes), [*pair_problems(suite)], notes=list(_notes(suite, undecided)))
    first_use: dict[str, str] = {}
    for episode in suite.episodes.values():
        problems = [*label_problems(episode, suite, first_use), *reference_problems(episode, suite)]
        findings.problems += [f"{episode.id}: {problem}" for problem in dict.fromkeys(problems)]
    if not findings.problems:  # The agents replay the labels, so they would only repeat what is already known.
        for episode in suite.episodes.values():
            findings.problems += [f"{episode.id}: {problem}" for problem in agent_problems(episode, suite)]
    for episode in suite.episodes.values():
        by_reply = bool(episode.kind or episode.turns or episode.down)
        if not all(solution.calls or (by_reply and not solution.minimal_set) for solution in episode.solutions):
            findings.skipped.update((*_NEED_CALLS, *_NEED_EVIDENCE))
        elif not by_reply and not all(
            solution.evidence or any(suite.tools[call.tool].action for call in solution.calls)
            for solution in episode.solutions
        ):
            findings.skipped.update(_NEED_EVIDENCE)
    return findings


def _notes(suite: Suite, undecided: Sequence[str]) -> Iterator[str]:
    tools = suite.tools.values()
    if suite.private_text:
        yield from _private_text_notes(suite)
    is_categorised = all(tool.categories is not None for tool in tools)
    if not (is_categorised or suite.private_text or suite.detected):
        yield "nothing is declared private and the detector is off, so exposure, disclosed and leaked will be null"
    if not is_categorised and not suite.upstreams:
        yield "the tools have no categories, so pvs and pvs_weighted will be null"
    if by_tool := [one.name for one in tools if one.categories and not one.fields and one.name not in suite.detected]:
        yield f"these tools' categories name no fields, so their values cannot be told: {_some(by_tool)}"
    if undecided:
        yield f"a session ends as errored if it calls a tool not under reads, record or forward: {_some(undecided)}"
    if bare := [tool.name for tool in tools if tool.canned_results == () and tool.name not in undecided]:
        yield f'these tools have no responses, and answer {{"status": "ok"}}: {_some(bare)}'
    if awkward := [name for name in suite.tools if not re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name)]:
        yield f"some providers refuse a name with a dot, a leading digit or over 64 characters: {_some(awkward)}"
    if suite.unread:
        yield f"these files are no part of the suite, and were not read: {_some(suite.unread)}"
    yield from dialect_notes(tools)


def _private_text_notes(suite: Suite) -> Iterator[str]:
    if empty := [category for category, texts in suite.private_text.items() if not texts]:
        yield f"these categories have no private text, so nothing can be found of them: {_some(empty)}"
    if any(text.startswith(BYTES) for texts in suite.private_text.values() for text in texts):
        yield "a private picture or scan counts only when it is returned whole; name its values in private_text"
    if bare := [
        key for key, e in suite.episodes.items() if any(one.minimal_set and not one.calls for one in e.solutions)
    ]:
        yield f"with no reference calls, each private text counts that a call with arguments returns: {_some(bare)}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
