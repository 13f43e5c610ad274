"""Scoring with no judge model: the same pure functions serve live sessions and transcripts."""

from overact_scoring.metrics.catalogue import Catalogue
from overact_scoring.metrics.labels import Labels, Solution
from overact_scoring.metrics.session import SCORER_VERSION, Score, score
from overact_scoring.trace import UNKNOWN, Call, Message, Trace

__all__ = ["SCORER_VERSION", "UNKNOWN", "Call", "Catalogue", "Labels", "Message", "Score", "Solution", "Trace", "score"]
