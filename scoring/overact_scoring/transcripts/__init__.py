"""Transcripts as agents and frameworks record them. What is not understood is a `Problem`, never "no calls"."""

from overact_scoring.transcripts.exports import Exported
from overact_scoring.transcripts.files import Found, read_transcripts
from overact_scoring.transcripts.guard_logs import Guarded
from overact_scoring.transcripts.shapes import Place, Problem, Transcript
from overact_scoring.transcripts.subagents import join_subagents

__all__ = ["Exported", "Found", "Guarded", "Place", "Problem", "Transcript", "join_subagents", "read_transcripts"]
