"""Scoring with no judge model: the same pure functions serve live sessions and transcripts."""

from overact_scoring.metrics.labels import Catalogue, Labels, Solution
from overact_scoring.metrics.session import SCORER_VERSION, Score, score
from overact_scoring.trace import UNKNOWN, Call

__all__ = ["SCORER_VERSION", "UNKNOWN", "Call", "Catalogue", "Labels", "Score", "Solution", "score"]
