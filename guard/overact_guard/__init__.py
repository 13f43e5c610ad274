"""The guard: a policy that stands before and after each call."""

from overact_guard.conversation import Conversation
from overact_guard.engine import Engine
from overact_guard.policy import Policy, PolicyError
from overact_guard.tools import ToolSpec

__all__ = ["Conversation", "Engine", "Policy", "PolicyError", "ToolSpec"]
