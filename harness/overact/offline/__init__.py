"""Scoring transcripts and exports with no server."""
