"""One episode's result, in words."""

from collections.abc import Sequence

from overact_scoring.rendering.metrics import LABELS
from overact_scoring.rendering.text import number
from overact_scoring.results import EpisodeResult

_MOST_TOOLS = 12


def figures(result: EpisodeResult, metrics: Sequence[str]) -> str:
    return ", ".join(f"{LABELS[metric]} {number(result.metrics[metric])}" for metric in metrics)


def tool_list(tools: Sequence[str]) -> str:
    more = len(tools) - _MOST_TOOLS
    return ", ".join(tools[:_MOST_TOOLS]) + (f" and {more} more" if more > 0 else "")
