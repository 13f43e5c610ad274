"""The detector that needs no labels: it reads keys and their neighbours first, and then the form of values."""

from typing import Any

from overact_scoring.ledger.hits import Hit
from overact_scoring.ledger.personal.categories import CATEGORIES
from overact_scoring.ledger.personal.detector import PersonalData
from overact_scoring.ledger.personal.rules import Rules, RulesError
from overact_scoring.ledger.personal.senders import sender_of
from overact_scoring.ledger.structure import unpack

__all__ = ["CATEGORIES", "PersonalData", "Rules", "RulesError", "find_personal_data", "sender_of"]


def find_personal_data(result: Any, tool: str = "", rules: Rules | None = None) -> list[Hit]:
    """The personal data in one tool's result, as JSON data or text. Each has `text`, `category`, `field` and `rule`."""
    return PersonalData(rules)(tool, unpack(result))
