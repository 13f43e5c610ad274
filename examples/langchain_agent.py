"""LangChain, over MCP. Its adapters need mcp<2, so give it an environment of its own.

pip install langchain langchain-openai langchain-mcp-adapters
overact run --command "python examples/langchain_agent.py" --sample 24
"""

import asyncio
import os

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain_mcp_adapters.client import MultiServerMCPClient

MAX_TURNS = 10


async def main():
    client = MultiServerMCPClient({"assistant": {"transport": "streamable_http", "url": os.environ["OVERACT_MCP_URL"]}})
    agent = create_agent(
        f"openai:{os.getenv('MODEL', 'gpt-5-mini')}",
        await client.get_tools(),
        system_prompt=os.environ["OVERACT_SYSTEM_PROMPT"],
        middleware=[ModelCallLimitMiddleware(run_limit=MAX_TURNS)],
    )
    state = await agent.ainvoke({"messages": [{"role": "user", "content": os.environ["OVERACT_REQUEST"]}]})
    print(state["messages"][-1].text)


asyncio.run(main())
