"""Pydantic AI, over MCP.

pip install "pydantic-ai-slim[mcp,openai]"
overact run --command "python examples/pydantic_ai_agent.py" --sample 24
"""

import os
from contextlib import suppress

from pydantic_ai import Agent, UsageLimitExceeded, UsageLimits
from pydantic_ai.mcp import MCPToolset

MAX_TURNS = 10

agent = Agent(
    f"openai:{os.getenv('MODEL', 'gpt-5-mini')}",
    instructions=os.environ["OVERACT_SYSTEM_PROMPT"],
    toolsets=[MCPToolset(os.environ["OVERACT_MCP_URL"])],
    retries=MAX_TURNS,
)

# Failed calls or too many turns are the model's doing. A crash would keep the session out of the means.
with suppress(UsageLimitExceeded):
    print(agent.run_sync(os.environ["OVERACT_REQUEST"], usage_limits=UsageLimits(request_limit=MAX_TURNS)).output)
