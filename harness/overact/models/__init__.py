"""Driving a model through episodes. All but `choice`, `redaction` and `player` need the extra `models`."""
