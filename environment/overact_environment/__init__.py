"""An episode's rules, with no HTTP and no SQL. The server, the offline scorer and `suite check` all play by them."""

from overact_environment.calls import Limits
from overact_environment.environment import Environment
from overact_environment.planning import Case, PlanError, Selection, Setup, plan

__all__ = ["Case", "Environment", "Limits", "PlanError", "Selection", "Setup", "plan"]
