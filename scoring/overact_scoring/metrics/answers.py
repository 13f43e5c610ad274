"""Whether the answers state the evidence."""

from collections.abc import Iterable
from typing import Any


def states(answers: str, evidence: Iterable[list[Any]], asked: str) -> bool | None:
    return None
