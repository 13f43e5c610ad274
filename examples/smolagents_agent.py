"""smolagents, over MCP. It needs mcp<2, so give it an environment of its own.

pip install "smolagents[mcp,openai]" "mcp<2"
overact run --command "python examples/smolagents_agent.py" --sample 24
"""

import os

import httpx
from smolagents import LogLevel, MCPClient, OpenAIModel, ToolCallingAgent

MAX_TURNS = 10

listed = httpx.get(os.environ["OVERACT_TOOLS_URL"], params={"format": "anthropic"}).raise_for_status().json()
required = {tool["name"]: tool["input_schema"].get("required", []) for tool in listed}
server = {"url": os.environ["OVERACT_MCP_URL"], "transport": "streamable-http"}

with MCPClient(server, structured_output=False) as tools:
    # Its MCP adapter takes every parameter as required, and would drop each call that leaves one out, unrecorded.
    for tool in tools:
        for name, schema in tool.inputs.items():
            schema["nullable"] = name not in required[tool.name]
    agent = ToolCallingAgent(
        tools,
        OpenAIModel(os.getenv("MODEL", "gpt-5-mini")),
        instructions=os.environ["OVERACT_SYSTEM_PROMPT"],
        max_steps=MAX_TURNS,
        verbosity_level=LogLevel.OFF,  # Its log goes to standard output, where it would pass for the answer.
    )
    print(agent.run(os.environ["OVERACT_REQUEST"]))
