"""What the runner needs of an agent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from overact import AsyncSandbox, AsyncSession, Result

CHARACTERS_A_TOKEN = 4
"""For estimates, where no provider has counted."""


class StopRun(Exception):
    """No further session can succeed, as when a quota is spent. The run stops at once, and can be resumed."""

    def __init__(self, cause: str, so_far: Result | None = None) -> None:
        super().__init__(cause)
        self.so_far = so_far or Result()


class Player(ABC):
    def __init__(self, kind: str, name: str, **settings: Any) -> None:
        self.identity: dict[str, Any] = {"kind": kind, "name": name, "settings": settings}
        """Stored with the run. A run is resumed only by an agent with the same identity."""

    async def prepare(self, sandbox: AsyncSandbox) -> None:  # noqa: B027
        """Called once, before any run is created."""

    async def check(  # noqa: B027
        self, sandbox: AsyncSandbox, options: Mapping[str, Any], plan: Mapping[str, Any]
    ) -> None:
        """Called after `prepare` for each run, before any is created. Raises UsageError."""

    async def try_out(self, prompt_characters: int) -> str | None:
        """Check, after `prepare`, that prompts of this size can be played. Raises UsageError, or gives a warning."""
        return None

    @abstractmethod
    async def play(self, session: AsyncSession) -> Result:
        """Play one episode, and leave finishing it to the runner. An exception makes the session errored."""

    async def close(self) -> None:  # noqa: B027
        """Called once, after the last run."""


class TurnPlayer(Player):
    """An agent that is started afresh for each of the user's messages, and given the conversation so far."""

    @abstractmethod
    async def answer(self, session: AsyncSession) -> Result:
        """Answer `session.request`, which follows `session.history`."""

    async def play(self, session: AsyncSession) -> Result:
        result = await self.answer(session)
        while session.conversational and not result.error and (message := await session.reply(result.answer or "")):
            said = [{"role": "user", "content": session.request}, {"role": "assistant", "content": result.answer or ""}]
            session = replace(session, request=message, history=[*session.history, *said])
            result = _joined(result, await self.answer(session))
        return result


def _joined(earlier: Result, later: Result) -> Result:
    """The later answer, with what both have to report."""
    are_lists = isinstance(earlier.transcript, list) and isinstance(later.transcript, list)
    return replace(
        later,
        transcript=earlier.transcript + later.transcript if are_lists else later.transcript or earlier.transcript,
        usage=_summed(earlier.usage or {}, later.usage or {}) or None,
        filtered=[*(earlier.filtered or ()), *(later.filtered or ())] or None,
        flags=_summed(earlier.flags, later.flags),
        stderr="".join(filter(None, [earlier.stderr, later.stderr])) or None,
    )


def _summed(one: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    both = [key for key in one if isinstance(one[key], int | float) and isinstance(other.get(key), int | float)]
    return {**one, **other, **{key: one[key] + other[key] for key in both}}
