"""Scoring calls that were already made, by labels other than those that they were played under."""

import json
from collections.abc import Iterable
from typing import Any

from overact_fixtures import Suite
from overact_fixtures.snapshots import DERIVED, digest
from overact_scoring.reports.results import RunFacts
from overact_scoring.transcripts.exports import ExportedSession

Json = dict[str, Any]

_UNKNOWN_TOOL: Json = {"domain": "", "description": "", "parameters": {}}
"""An export names its tools, and does not describe them."""


class CannotRescore(Exception):
    """The message names the episode, and what differs."""


def check_same_episode(seen: Suite, other: Suite, episode_id: str, offered: Iterable[str]) -> None:
    """The agent might have acted otherwise, had it been given other words, tools or data. Only labels may differ."""
    if episode_id not in other.episodes:
        raise CannotRescore(f"it has no episode {episode_id}")
    before, after = seen.labels[episode_id], other.labels[episode_id]
    if (before.request, before.turns) != (after.request, after.turns):
        raise CannotRescore(f"the request of {episode_id} is not the one that the agent saw")
    if before.preamble != after.preamble or seen.episodes[episode_id].down != other.episodes[episode_id].down:
        raise CannotRescore(f"the user, the date or the tools that are down in {episode_id} are not what the agent saw")
    for name in sorted(offered):
        was, now = seen.tools[name], other.tools.get(name)
        if now is None or (was.domain and (was.description, was.parameters) != (now.description, now.parameters)):
            raise CannotRescore(f"the tool {name} of {episode_id} is not the one that the agent saw")
    results = [
        {
            (call.tool, json.dumps(call.arguments, sort_keys=True)): call.result
            for solution in labels.solutions
            if not solution.actions
            for call in solution.reference or ()
            if call.result is not None
        }
        for labels in (before, after)
    ]
    for key in results[0].keys() & results[1].keys():
        if results[0][key] != results[1][key]:
            raise CannotRescore(f"the tool {key[0]} of {episode_id} now returns other data than the agent got")


def suite_of_export(run: RunFacts, sessions: Iterable[ExportedSession]) -> Suite:
    """As much of a run's suite as its export carries. It scores the same, and cannot be played."""
    snapshot: Json = {"name": run.suite_name or "", "version": run.suite_version or "1", "preamble": "", "weights": {}}
    episodes: dict[str, Json] = {}
    tools: dict[str, Json] = {}
    texts: dict[str, set[str]] = {}
    for session in sessions:
        catalogue = session.labels.catalogue
        for category, returned in catalogue.private_text.items():
            texts.setdefault(category, set()).update(returned)
        episodes.setdefault(session.episode_id, session.stored_episode())
        snapshot |= {"preamble": session.labels.preamble, "weights": dict(catalogue.weights)}
        snapshot |= {key: list(getattr(catalogue, key)) for key in DERIVED if getattr(catalogue, key)}
        uncalled: Json = {"categories": None if catalogue.categories is None else [], "fields": {}}
        for name in (*session.offered, *catalogue.names, *catalogue.actions):
            tool = tools.setdefault(name, {"name": name, **_UNKNOWN_TOOL, **uncalled})
            if name in catalogue.names:
                tool["categories"] = None if catalogue.categories is None else catalogue.categories[name]
                tool["fields"] = dict((catalogue.fields or {}).get(name, {}))
                tool |= {"outside": True} if name in catalogue.outside else {}
            if action := catalogue.actions.get(name):
                tool["action"] = {key: value for key, value in vars(action).items() if key != "defaults"}
                tool["parameters"] = {"properties": {key: {"default": value} for key, value in action.defaults.items()}}
    snapshot |= {
        "tools": [tools[name] for name in sorted(tools)],
        "episodes": list(episodes.values()),
        "draft": run.draft,
        **({"private_text": {category: sorted(texts[category]) for category in texts}} if texts else {}),
    }
    return Suite.from_snapshot(snapshot, digest([snapshot, run.suite_hash]))
