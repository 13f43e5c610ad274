"""Faults of the user's input that the command line reports in one line."""


class UsageError(Exception):
    """The message names the cause, and the remedy where there is one."""
