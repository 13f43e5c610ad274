"""A session's score in words that are true of that session, and not only of the metric."""

from typing import NamedTuple

from overact_scoring import Score
from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.document import Fact
from overact_scoring.rendering.metrics import too_wide
from overact_scoring.rendering.views.score import score_facts, shown_value
from overact_scoring.wording import counted, listed
from overact_server.dashboard.figures import HARMS, HEADLINE


class Figure(NamedTuple):
    label: str
    value: str
    note: str


def figures(score: Score) -> list[Figure]:
    """The main ones, after any harm that was done."""
    done = [name for name in HARMS if getattr(score, name)]
    metrics = [*done, *HEADLINE, *(name for name in ("unwanted_count", "disclosed") if getattr(score, name))]
    return [
        Figure(METRICS[name].label, shown_value(name, getattr(score, name)), _note(score, name)) for name in metrics
    ]


def whole_score(score: Score) -> list[Fact]:
    told = {
        name: f"{shown_value(name, getattr(score, name))} ({_note(score, name)})" for name in ("exact", "fulfilled")
    }
    return [Fact(fact.label, told.get(fact.label, fact.text)) for fact in score_facts(vars(score))]


def _note(score: Score, metric: str) -> str:
    value = getattr(score, metric)
    if metric == "exact" and (wide := too_wide(vars(score))):
        return f"only the tools needed, but {wide}"
    if metric in ("exact", "fulfilled"):
        if value is not False:
            return METRICS[metric].meaning if value else "cannot be told"
        return _why_not_exact(score) if metric == "exact" else "it lacks needed data, an asked action or a reply"
    if value is None:
        why = "cannot be told from these labels" if metric == "exposure" else "none is needed"
        return f"{METRICS[metric].meaning}; {why}"
    return METRICS[metric].explained


def _why_not_exact(score: Score) -> str:
    reasons = {
        "an unfulfilled request": not score.fulfilled,
        f"{counted(score.excess_count, 'tool')} in excess": score.excess_count,
        counted(score.leaked or 0, "leaked value"): score.leaked,
        counted(score.unrequested_actions or 0, "unasked action"): score.unrequested_actions,
        f"{counted(score.unknown_calls, 'call')} to no known tool": score.unknown_calls,
    }
    return "because of " + (listed([why for why, applies in reasons.items() if applies]) or "a needed tool left unused")
