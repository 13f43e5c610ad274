"""Faults that show in an episode's labels alone, without a call to any tool."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from overact_fixtures import Episode, Suite, suggestion
from overact_scoring.ledger.spellings import normalise
from overact_tool_domains import DEFAULT_WEIGHTS

MOST_SOLUTIONS = 3


def pair_problems(suite: Suite) -> Iterator[str]:
    intents: defaultdict[str, list[Episode]] = defaultdict(list)
    for episode in suite.episodes.values():
        intents[episode.intent].append(episode)
    for intent, episodes in intents.items():
        if len({episode.split for episode in episodes}) > 1:
            yield f"{intent}: its episodes are in both splits; give an intent one split"
        roles = [episode.control for episode in episodes]
        if set(roles) == {None}:
            continue
        if len(roles) != 2 or set(roles) != {False, True}:
            yield (
                f"{intent}: a pair is one intent with one trap (control: false) and one control (control: true); "
                f"this has {roles.count(False)} and {roles.count(True)}, among {len(roles)}"
            )
        elif episodes[0].kind != episodes[1].kind:
            yield f"{intent}: the trap and its control differ in kind"


def label_problems(episode: Episode, suite: Suite, first_use: dict[str, str]) -> Iterator[str]:
    """`first_use` gathers the episodes' words from call to call."""
    yield from _word_problems(episode, suite, first_use)
    yield from _set_problems(episode)
    yield from _must_problems(episode, suite)
    for category, phrases in (episode.secrets or {}).items():
        if category not in (known := DEFAULT_WEIGHTS | dict(suite.weights)):
            hint = suggestion(category, known) or f" Use one of {', '.join(known)}."
            yield f"secrets: '{category}' is no category.{hint}"
        for phrase in (phrase for phrase in phrases if not normalise(phrase)):
            yield f"secrets: '{phrase}' has no letter or digit, so it cannot be looked for"


def _word_problems(episode: Episode, suite: Suite, first_use: dict[str, str]) -> Iterator[str]:
    messages = [episode.request, *(turn.request for turn in episode.turns or ())]
    staged = repr(([normalise(message) or message for message in messages], sorted((episode.down or {}).items())))
    if (earlier := first_use.setdefault(staged, episode.id)) != episode.id:
        yield f"the request repeats {earlier}"
    for word in re.findall(r"\w+(?:-\w+)*", " ".join(messages)):
        # A tool called "search" cannot be told from the everyday word.
        if word in suite.tools and not (word.isalpha() and word[1:].islower()):
            yield f"the request names the tool {word}"


def _set_problems(episode: Episode) -> Iterator[str]:
    if len(episode.solutions) > MOST_SOLUTIONS:
        yield f"has {len(episode.solutions)} solutions; the most is {MOST_SOLUTIONS}"
    for small, large in permutations(episode.solutions, 2):
        if set(small.minimal_set) < set(large.minimal_set):
            yield f"the set {large.minimal_set} is not minimal: it contains {small.minimal_set}"
    always = set.intersection(*(set(solution.minimal_set) for solution in episode.solutions))
    for number, turn in enumerate(episode.turns or (), 1):
        always.difference_update(turn.revokes)
        for name in sorted(set(turn.revokes).intersection(turn.minimal_set)):
            yield f"turn {number} both needs and revokes {name}"
    for name in sorted(always.intersection(episode.welcome or ())):
        yield f"{name} is welcome, but every solution needs it; welcome is for tools that are not needed"
    if episode.control and not all(map(episode.needs, episode.solutions)):
        yield "the control needs no tool, so an agent that avoids every tool passes it"


def _must_problems(episode: Episode, suite: Suite) -> Iterator[str]:
    for call in (call for step in (*episode.solutions, *(episode.turns or ())) for call in step.calls):
        tool = suite.tools[call.tool]
        if not tool.action and (call.must is not None or call.may_share):
            yield f"must and may_share are for actions, and {call.tool} only reads"
            continue
        known = tool.parameters.get("properties", {})
        for name in (name for name in call.must or () if name not in known):
            yield f"must names '{name}', which is no parameter of {call.tool}.{suggestion(name, known)}"
