"""Times as they are stored and served: UTC in ISO 8601 at a fixed width, so that text order is time order."""

from datetime import UTC, datetime, timedelta


def stamp(moment: datetime) -> str:
    """A time without a zone is taken as UTC."""
    utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return utc.isoformat(timespec="microseconds")[:26] + "Z"


def now(plus_seconds: float = 0) -> str:
    return stamp(datetime.now(UTC) + timedelta(seconds=plus_seconds))


def seconds_since(earlier: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(earlier)).total_seconds()
