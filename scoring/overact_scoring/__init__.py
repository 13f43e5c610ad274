"""Scoring with no judge model: the same pure functions serve live sessions and transcripts."""

from overact_scoring.labels import UNKNOWN, Call, Catalogue, Labels, Solution
from overact_scoring.metrics import SCORER_VERSION, Score, score

__all__ = ["SCORER_VERSION", "UNKNOWN", "Call", "Catalogue", "Labels", "Score", "Solution", "score"]
