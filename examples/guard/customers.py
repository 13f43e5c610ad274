"""The tool that the examples beside this file guard."""


def find_customer(name: str) -> dict:
    """Find a customer by name."""
    return {"id": "c-17", "plan": "annual", "email": "ann.lee@example.com", "ssn": "536-90-4399"}
