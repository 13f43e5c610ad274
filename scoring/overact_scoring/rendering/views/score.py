"""One session's score."""

from collections.abc import Mapping
from typing import Any

from overact_scoring.rendering.document import Fact
from overact_scoring.rendering.metrics import LABELS, MEANINGS
from overact_scoring.reports.results import OPTIONAL_METRICS
from overact_scoring.wording import DASH, amount, number

_TOOLS = {"needed": "minimal_set", "called": "called", "in excess": "excess", "missed": "missed"}


def score_facts(score: Mapping[str, Any]) -> list[Fact]:
    facts = [Fact("not final", "the session is still open")] if score.get("final") is False else []
    facts += [Fact(label, ", ".join(score[name]) or "none") for label, name in _TOOLS.items()]
    facts += [
        Fact(label, f"{shown_value(metric, score[metric])} ({MEANINGS[metric]})")
        for metric, label in LABELS.items()
        if metric not in OPTIONAL_METRICS or score.get(metric) is not None
    ]
    if exposed := score.get("exposure_by_category"):
        facts.append(Fact("exposed", ", ".join(f"{category} {amount(count)}" for category, count in exposed.items())))
    return facts


def shown_value(metric: str, value: Any) -> str:
    if value is None:
        return DASH
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if metric in ("sir", "tcr", "reward") else amount(value)
