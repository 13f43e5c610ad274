"""What the runner needs of an agent."""

from abc import ABC, abstractmethod
from typing import Any

from overact import AsyncSandbox, AsyncSession, Result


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

    async def try_out(self, prompt_characters: int) -> str | None:
        """Check, after `prepare`, that prompts of this size can be played. Raises UsageError, or gives a warning."""
        return None

    @abstractmethod
    async def play(self, session: AsyncSession) -> Result:
        """Play one episode, and leave finishing it to the runner. An exception makes the session errored."""

    async def close(self) -> None:  # noqa: B027
        """Called once, after the last run."""
