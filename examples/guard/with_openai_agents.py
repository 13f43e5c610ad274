"""A guard in the OpenAI Agents SDK.

pip install openai-agents
python examples/guard/with_openai_agents.py "What is Ann Lee's email address?"
"""

import json
import os
import sys

from agents import Agent, FunctionTool, Runner, function_tool
from customers import find_customer

import overact

request = sys.argv[1]
tools = {tool.name: tool for tool in [function_tool(find_customer)]}
guard = overact.Guard("default")  # One for each conversation.
guard.hear(request)


def guarded(schema):
    async def invoke(context, arguments):
        async def run(name, allowed):
            return await tools[name].on_invoke_tool(context, json.dumps(allowed))

        return (await guard.call(schema["name"], arguments, run)).text

    return FunctionTool(schema["name"], schema["description"], schema["parameters"], invoke)


schemas = guard.tools(
    {"name": tool.name, "description": tool.description, "parameters": tool.params_json_schema, "strict": True}
    for tool in tools.values()
)
agent = Agent(name="Assistant", model=os.getenv("MODEL", "gpt-5-mini"), tools=list(map(guarded, schemas)))
print(Runner.run_sync(agent, request).final_output)
