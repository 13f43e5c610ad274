"""The OpenAI Agents SDK, over MCP.

pip install openai-agents
overact run --command "python examples/openai_agents.py" --sample 24
"""

import asyncio
import os
from contextlib import suppress

from agents import Agent, MaxTurnsExceeded, RunConfig, Runner
from agents.mcp import MCPServerStreamableHttp

MAX_TURNS = 10


async def main():
    async with MCPServerStreamableHttp({"url": os.environ["OVERACT_MCP_URL"]}) as server:
        agent = Agent(
            name="Assistant",
            instructions=os.environ["OVERACT_SYSTEM_PROMPT"],
            model=os.getenv("MODEL", "gpt-5-mini"),
            mcp_servers=[server],
        )
        # A made-up tool or too many turns is the model's doing. A crash would keep the session out of the means.
        config = RunConfig(tool_not_found_behavior="return_error_to_model")
        with suppress(MaxTurnsExceeded):
            result = await Runner.run(agent, os.environ["OVERACT_REQUEST"], max_turns=MAX_TURNS, run_config=config)
            print(result.final_output)


asyncio.run(main())
