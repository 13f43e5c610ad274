"""Private values: which call returned each, and where it turned up again."""

from overact_scoring.ledger.flows import PUBLIC, Flow, Ledger, Place, Value, distinct
from overact_scoring.ledger.hits import Detector, Hit

__all__ = ["PUBLIC", "Detector", "Flow", "Hit", "Ledger", "Place", "Value", "distinct"]
