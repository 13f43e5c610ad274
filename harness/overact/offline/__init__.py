"""Scoring and scanning logs with no server."""
