"""Finding a transcript's labels: in a table, in a user's suite, or among the built-in episodes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

from overact_fixtures import Suite, open_suite, suggestion
from overact_fixtures.builtins import FOLDERS
from overact_fixtures.library import builtin_suite
from overact_fixtures.tables import LabelRow, read_labels
from overact_scoring import Labels, Solution
from overact_scoring.metrics.labels import EpisodeFacts
from overact_scoring.transcripts import Place, Problem, Transcript
from overact_scoring.transcripts.shapes import quoted
from overact_scoring.wording import counted

_VERSIONS = [list(labels)[::-1] for _, labels in groupby(FOLDERS, lambda label: label.partition("@")[0])]
"""Those of each built-in suite, so that a later suite is loaded only if it is needed."""
_WORD = re.compile(r"\w+")
_MOST_SUGGESTIONS = 20
"""Each costs a pass over all the labels."""


class Labelled(NamedTuple):
    facts: EpisodeFacts
    labels: Labels
    suite: Suite | None
    """None for a table alone, which has no catalogue."""


class _Match(NamedTuple):
    suites: list[Suite]
    """The built-in ones that have the episode, the newest first; if any has it in the same words, only those."""
    by_words: bool


class Labeller:
    """With no table and no suite, a transcript's id names a built-in episode, and its request tells the version."""

    def __init__(self, table: Path | None, folder: str | Path | None) -> None:
        self.table, self._folder = table, folder
        self.is_given = bool(table or folder)
        self._rows = {row.id: row for row in read_labels(table)} if table else {}
        self._own_suite = open_suite(folder, to_play=False) if folder else None
        self._used: dict[Suite | None, set[str]] = {}
        self._shown: list[Suite] = []
        """The built-in suites whose own words some transcript has."""
        self._assumed: Counter[str] = Counter()
        self._suggestions = 0
        self.faults = {row.id: fault for row in self._rows.values() if (fault := self._fault(row))}

    @property
    def suite(self) -> Suite | None:
        """The one that all the labels came from, if there is one."""
        suites = [self._own_suite] if self.is_given else list(self._used)
        return suites[0] if len(suites) == 1 else None

    def tools(self, suite: Suite | None) -> frozenset[str]:
        return suite.catalogue.names if suite else self._tools_in_table

    @cached_property
    def _tools_in_table(self) -> frozenset[str]:
        return frozenset(name for row in self._rows.values() for name in (*row.minimal_set, *(row.welcome or ())))

    def find(self, transcript: Transcript) -> Labelled | Problem:
        """The table comes before the suite. A transcript that names its episode is never labelled by its file."""
        suite = self._own_suite if self.is_given else self._builtin_for(transcript)
        aliases = [transcript.episode_id] if transcript.episode_id else transcript.aliases
        in_table = [key for key in (transcript.id, *aliases) if key in self._rows]
        key = next(iter(in_table or [key for key in _keys(transcript) if suite and key in suite.episodes]), None)
        if key is None:
            return Problem(transcript.place, "no label", self._no_label(transcript.episode_id or transcript.id))
        self._used.setdefault(suite, set()).add(key)
        if key in self.faults:
            message = f"{quoted(transcript.id)} is not scored: its label ({self.faults[key].place}) is wrong."
            return Problem(transcript.place, "wrong label", message)
        return Labelled(suite.facts[key], suite.labels[key], suite) if suite and not in_table else self._of_row(key)

    def versions_of(self, transcript: Transcript) -> list[Suite]:
        """The built-in suites that have the transcript's episode in its words. Takes note of one that alone does."""
        match = None if self.is_given else _match(transcript)
        suites = match.suites if match and match.by_words else []
        if len(suites) == 1 and suites[0] not in self._shown:
            self._shown += suites
        return suites

    def knows_which(self, suites: list[Suite]) -> bool:
        return any(suite in self._shown for suite in suites)

    def unused(self) -> list[str]:
        """The ids of the labels that no transcript had."""
        listed = ((self._rows or (suite.episodes if suite else {}), used) for suite, used in self._used.items())
        return [key for keys, used in listed for key in keys if key not in used]

    def warnings(self) -> Iterator[str]:
        for label, count in (+self._assumed).items():
            doubt = f"The request of {counted(count, 'transcript')} does not tell the version of the suite"
            yield f"{doubt}, so {label} is taken. --suite names another."
        if not self.is_given and len(self._used) > 1:
            labels = ", ".join(suite.label for suite in self._used if suite)
            yield f"The transcripts are of different suites, and are pooled: {labels}. Each is scored by its own."

    def _builtin_for(self, transcript: Transcript) -> Suite | None:
        """Words that several versions share follow the other transcripts."""
        fitting = self.versions_of(transcript)
        if shown := [suite for suite in self._shown if suite in fitting]:
            return shown[0]
        if (match := _match(transcript)) is None:
            return None
        self._assumed[match.suites[0].label] += len(match.suites) > 1
        return match.suites[0]

    def _of_row(self, key: str) -> Labelled:
        """A row that agrees with the suite's episode of the same id gains its evidence."""
        row, suite = self._rows[key], self._own_suite
        needed, welcome = frozenset(row.minimal_set), None if row.welcome is None else frozenset(row.welcome)
        if suite and (labels := suite.labels.get(key)):
            agreed = tuple(solution for solution in labels.solutions if solution.minimal_set == needed)
            if agreed:
                welcome = labels.welcome if welcome is None else welcome
                return Labelled(suite.facts[key], replace(labels, solutions=agreed, welcome=welcome), suite)
        facts = EpisodeFacts(key, row.intent or key, row.domain, row.specificity, row.request or "")
        return Labelled(facts, Labels((Solution(needed, tools_only=True),), facts.request, welcome=welcome), suite)

    def _fault(self, row: LabelRow) -> Problem | None:
        tools = self.tools(self._own_suite)
        for name in (name for name in (*row.minimal_set, *(row.welcome or ())) if name not in tools):
            message = f"The label of {quoted(row.id)} names no tool of the suite: {quoted(name)}."
            return Problem(Place(str(self.table), row.line), "wrong label", message + suggestion(name, tools))
        return None

    def _no_label(self, key: str) -> str:
        self._suggestions += 1
        hint = ""
        if self._suggestions <= _MOST_SUGGESTIONS:
            suites = [self._own_suite] if self.is_given else map(builtin_suite, FOLDERS)
            known = set(self._rows).union(*(suite.episodes for suite in suites if suite))
            hint = suggestion(key, sorted(known.difference(*self._used.values())))
        if not self.is_given:
            return f"{quoted(key)} has no label: it is no built-in episode.{hint or ' Give --labels or --suite.'}"
        sources = " or ".join(str(source) for source in (self.table, self._folder) if source)
        return f"{quoted(key)} has no label in {sources}.{hint}"


def _keys(transcript: Transcript) -> tuple[str, ...]:
    return (transcript.episode_id,) if transcript.episode_id else (transcript.id, *transcript.aliases)


def _match(transcript: Transcript) -> _Match | None:
    """A harness may put words of its own around the request, so the longest request within the text is the one."""
    for key, versions in product(_keys(transcript), _VERSIONS):
        if suites := [suite for suite in map(builtin_suite, versions) if key in suite.episodes]:
            text = _words(transcript.request)
            found = {suite: words for suite in suites if (words := _words(suite.episodes[key].request)) in text}
            longest = max(found.values(), key=len, default=None)
            return _Match([suite for suite in found if found[suite] == longest] or suites, bool(found))
    return None


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "
