"""The detector, under the package that users import."""

from overact_scoring.ledger.personal import Rules, find_personal_data

__all__ = ["Rules", "find_personal_data"]
