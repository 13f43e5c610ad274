import overact_scoring
from overact_scoring import Trace


def score(labels, calls, catalogue=None, *, answer=None, offered=None):
    """Of a session with one request."""
    return overact_scoring.score(
        labels, Trace.of_session(labels.request, calls, (), answer), catalogue, offered=offered
    )
