"""The ways in which an outside server, or its description, lets us down."""

from typing import Any


class ConfigError(ValueError):
    """A client's config or an API's document cannot be used. The message is the cause, without the file's name."""


class Broken(Exception):
    """The server gave no answer. The message is the cause, as a clause."""

    def __init__(self, cause: str, output: str = "") -> None:
        super().__init__(cause)
        self.output = output
        """The last that it wrote to standard error. That may be about anyone's calls, so it is for the operator."""


class Refused(Exception):
    """The server answered with a JSON-RPC error. The message is in its own words."""

    def __init__(self, error: Any) -> None:
        self.error: dict[str, Any] = error if isinstance(error, dict) else {"code": 0, "message": str(error)}
        self.code = self.error.get("code")
        super().__init__(str(self.error.get("message") or f"Error {self.code}"))
