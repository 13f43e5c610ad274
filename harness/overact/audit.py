"""Auditing a suite against a second opinion. The gate shows that labels are consistent, not that they are right."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import overact_scoring as scoring
from overact_fixtures import Episode, ReferenceCall, Suite, SuiteError, suggestion
from overact_fixtures.documents import Document
from overact_fixtures.tables import read_labels
from overact_scoring.ledger.records import scalars
from overact_scoring.ledger.spellings import normalise
from overact_tool_domains import InvalidArguments, ToolError

FROM_EARLIER_RESULT = "?"

_RULE = """\
A user typed each request below, on its own, to an assistant that has the tools listed. For each, give the minimal
set: the tools that its words literally require, and none that would merely be helpful. Where two tools can serve,
choose the one that reveals less. Where a tool needs an id (marked *) that the request does not give, the lookup
that supplies it belongs to the set. Answer as CSV with the header id,minimal_set, and spaces between tools."""


@dataclass
class Agreement:
    """How many episodes of each wording were tried and passed, and why the others did not."""

    tried: Counter[str] = field(default_factory=Counter)
    passed: Counter[str] = field(default_factory=Counter)
    failures: dict[str, str] = field(default_factory=dict)

    def count(self, episode: Episode, failure: str | None) -> None:
        groups = ["all", *filter(None, [episode.specificity])]
        self.tried.update(groups)
        if failure:
            self.failures[episode.id] = failure
        else:
            self.passed.update(groups)


def opaque_id(episode: Episode) -> str:
    """It derives from the words alone, so it tells nothing of the label, and a reworded request gets a new one."""
    return f"r-{hashlib.sha256(episode.request.encode()).hexdigest()[:10]}"


def blind_sheets(suite: Suite) -> list[str]:
    """One sheet for each labeller. The requests are shuffled, and no sheet has two wordings of one intent."""
    sheets: defaultdict[int, list[Episode]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for episode in sorted(suite.episodes.values(), key=opaque_id):
        sheets[seen[episode.intent]].append(episode)
        seen[episode.intent] += 1
    tools = "\n".join(
        f"{tool.name}({', '.join(f'{name}*' for name in tool.parameters.get('required', ()))}): {tool.description}"
        for tool in suite.tools.values()
    )
    return [
        f"{_RULE}\n\n{suite.preamble}\n\nTOOLS\n{tools}\n\nREQUESTS\n"
        + "".join(f"{opaque_id(episode)} {' '.join(episode.request.split())}\n" for episode in episodes)
        for episodes in sheets.values()
    ]


def check_labels(suite: Suite, paths: list[Path]) -> Agreement:
    """A second label agrees if it equals the set of one of the solutions. An episode without one does not agree."""
    episodes = {key: episode for episode in suite.episodes.values() for key in (episode.id, opaque_id(episode))}
    second: dict[str, list[str] | None] = {}
    for path in paths:
        for row in read_labels(path):
            where = f"{path}, line {row.line}"
            if row.id not in episodes:
                raise SuiteError(f"{where}: no episode has the id '{row.id}'. Was its request reworded since?")
            episode = episodes[row.id]
            if episode.id in second:
                raise SuiteError(f"{where}: {episode.id} already has a second label.")
            for name in (name for name in row.minimal_set if name not in suite.tools):
                raise SuiteError(f"{where}: '{name}' is no tool of the suite.{suggestion(name, suite.tools)}")
            second[episode.id] = row.minimal_set if _is_current(row.request, episode) else None
    agreement = Agreement()
    for episode in suite.episodes.values():
        agreement.count(episode, _dispute(episode, second.get(episode.id)))
    return agreement


def _is_current(labelled: str | None, episode: Episode) -> bool:
    return labelled is None or labelled.split() == episode.request.split()


def _dispute(episode: Episode, label: list[str] | None) -> str | None:
    if label is None:
        return "its present wording has no second label"
    if any(set(label) == set(solution.minimal_set) for solution in episode.solutions):
        return None
    ours = " or ".join(str(solution.minimal_set) for solution in episode.solutions)
    return f"the suite has {ours}, and the second label is {sorted(label)}"


def check_arguments(suite: Suite, path: Path) -> Agreement:
    """Whether the right tools, called with arguments that were chosen blind, return the evidence."""
    document = Document.read(path)
    trials = document.parse(dict[str, list[ReferenceCall]], document.data)
    stored = {episode["id"]: episode for episode in suite.snapshot["episodes"]}
    agreement = Agreement()
    for episode_id, calls in trials.items():
        if episode_id not in stored:
            raise document.fault(f"no episode has this id.{suggestion(episode_id, stored)}", episode_id)
        for name in (call.tool for call in calls if call.tool not in suite.tools):
            raise document.fault(f"'{name}' is no tool of the suite.{suggestion(name, suite.tools)}", episode_id)
        episode = suite.episodes[episode_id]
        try:
            trace = scoring.Trace([], list(_play(suite, episode, calls)))
            score = scoring.score(suite.labels[episode_id], trace, suite.catalogue)
        except (InvalidArguments, ToolError) as error:
            agreement.count(episode, str(error))
        else:
            shown = "; ".join(f"{call.tool} {json.dumps(call.arguments)}" for call in calls)
            agreement.count(episode, None if score.fulfilled else f"not fulfilled by {shown}")
    return agreement


def _play(suite: Suite, episode: Episode, calls: list[ReferenceCall]) -> Iterator[scoring.Call]:
    reference = {call.tool: call.arguments for call in episode.solutions[0].calls}
    seen = ""

    def settled(tool: str, name: str, value: Any) -> Any:
        """The reference's value stands in for one that the chooser could not see, if an earlier result holds it."""
        if value != FROM_EARLIER_RESULT:
            return value
        wanted = reference.get(tool, {}).get(name)
        if wanted is None or f" {normalise(str(wanted))} " not in seen:
            raise ToolError(f"no earlier result gives '{name}' for {tool}")
        return wanted

    for call in calls:
        result = suite.tools[call.tool](
            {name: settled(call.tool, name, value) for name, value in call.arguments.items()}
        )
        seen += f" {' | '.join(map(normalise, scalars(result)))} |"
        yield scoring.Call(call.tool, result=result)
