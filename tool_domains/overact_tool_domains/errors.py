"""The two ways in which a tool refuses a call. The agent reads the message, so it says how to do better."""


class InvalidArguments(Exception):
    """The arguments do not fit the tool's schema."""


class ToolError(Exception):
    """The arguments are valid, but the tool cannot serve them, as with an unknown id."""
