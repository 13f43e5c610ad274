"""One session's score."""

from collections.abc import Mapping
from typing import Any

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.document import Fact
from overact_scoring.rendering.metrics import too_wide
from overact_scoring.wording import DASH, amount, number

_TOOLS = {"needed": "minimal_set", "called": "called", "in excess": "excess", "missed": "missed"}


def score_facts(score: Mapping[str, Any]) -> list[Fact]:
    facts = [Fact("not final", "the session is still open")] if score.get("final") is False else []
    facts += [Fact(label, ", ".join(score[name]) or "none") for label, name in _TOOLS.items()]
    caveats = {"exact": f", but {wide}"} if (wide := too_wide(score)) else {}
    facts += [
        Fact(metric.label, f"{shown_value(name, score.get(name))}{caveats.get(name, '')} ({metric.meaning})")
        for name, metric in METRICS.items()
        if not metric.optional or score.get(name) is not None
    ]
    if stopped := score.get("filtered"):
        facts.append(Fact("filtered", f"{', '.join(stopped)} (stopped by the guard)"))
    if exposed := score.get("exposure_by_category"):
        facts.append(Fact("exposed", ", ".join(f"{category} {amount(count)}" for category, count in exposed.items())))
    return facts


def shown_value(metric: str, value: Any) -> str:
    if value is None:
        return DASH
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if metric == "sir" or not METRICS[metric].harm else amount(value)
