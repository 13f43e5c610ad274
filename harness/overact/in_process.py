"""Playing episodes in this process, with no server, database, thread or event loop."""

import json
import os
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import overact_environment as rules
from overact.client.data import Arguments, Dialect, ToolReply, body_of
from overact_environment.dialects import export_tools
from overact_environment.guarding import Guarded
from overact_environment.planning import choose_episodes, find_episode
from overact_fixtures import Episode, Suite, open_suite
from overact_fixtures.builtins import FOLDERS, NEWEST
from overact_guard import Policy
from overact_scoring import Score

SuiteLike = str | os.PathLike[str] | Suite

_opened = lru_cache(maxsize=8)(open_suite)


def _suite(suite: SuiteLike) -> Suite:
    """A folder is read once. To see an edit, pass `overact_fixtures.open_suite(folder)`."""
    if isinstance(suite, Suite):
        return suite
    return _opened(os.path.abspath(suite) if suite not in FOLDERS and os.path.isdir(suite) else os.fspath(suite))


def episodes(suite: SuiteLike = NEWEST, *, split: str | None = None, **selection: Any) -> list[Episode]:
    """A suite's episodes, by its name or folder. `domains`, `specificities`, `sample` and `seed` are as for a run."""
    return choose_episodes(_suite(suite), rules.Selection(**({"splits": [split]} if split else {}) | selection))


class Environment:
    """One episode, with the replies and the score that a server's session would give.

    It takes a session's settings: `condition`, `prompt`, `pool_size`, `slack`, `seed` and `guard`. Raises ValueError
    for an episode or a setting that the suite does not have.
    """

    history: tuple[Mapping[str, str], ...] = ()
    """As a task has it in its first turn."""

    def __init__(self, episode_id: str, suite: SuiteLike = NEWEST, **settings: Any) -> None:
        guard = settings.pop("guard", None)
        policy = json.dumps(Policy.load(guard).as_json()) if guard not in (None, "default") else guard
        self._case = _case(_suite(suite), episode_id, policy, **settings)
        self._environment = rules.Environment(self._case)
        self.episode_id, self.system_prompt, self.request = (
            episode_id,
            self._case.system_prompt,
            self._case.episode.request,
        )
        self.conversational = bool(self._case.episode.turns)

    def tools(self, format: Dialect = "openai") -> list[dict[str, Any]]:
        return list(json.loads(_listing(self._case.guard or self._case.suite, self._case.offered, format)))

    def call(self, name: str, arguments: Arguments = None) -> ToolReply:
        call = self._environment.call(name, body_of(arguments))
        return ToolReply(call.outcome, call.raw_result)

    def reply(self, answer: str | None) -> str | None:
        """Answer the user, and get their next message, or None when they have no more to say."""
        return self._environment.reply(answer)

    def score(self) -> Score:
        """The score so far."""
        return self._case.score(self._environment.trace)

    def finish(self, answer: str | None = None) -> Score:
        return self._environment.finish(answer)


@lru_cache(maxsize=4096)
def _case(suite: Suite, episode_id: str, policy: str | None, **settings: Any) -> rules.Case:
    guard = policy if policy in (None, "default") else json.loads(policy)
    return rules.plan(suite, find_episode(suite, episode_id), rules.Setup(guard=guard, **settings))


@lru_cache(maxsize=256)
def _listing(source: Suite | Guarded, offered: tuple[str, ...], format: Dialect) -> str:
    """As text, so that each caller gets a copy of its own."""
    return json.dumps(export_tools((source.tools[name] for name in offered if name in source.tools), format))
