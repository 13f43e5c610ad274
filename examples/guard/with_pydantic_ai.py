"""A guard in Pydantic AI.

pip install "pydantic-ai-slim[openai]"
python examples/guard/with_pydantic_ai.py "What is Ann Lee's email address?"
"""

import os
import sys

from customers import find_customer
from pydantic import validate_call
from pydantic_ai import Agent, Tool

import overact

request = sys.argv[1]
tools = {tool.name: tool for tool in [Tool(find_customer)]}
guard = overact.Guard("default")  # One for each conversation.
guard.hear(request)


def run(name, allowed):
    return validate_call(tools[name].function)(**allowed)


def guarded(schema):
    def invoke(**arguments):
        return guard.call(schema["name"], arguments, run).text

    return Tool.from_schema(invoke, schema["name"], schema["description"], schema["parameters"])


schemas = guard.tools(
    {"name": tool.name, "description": tool.description, "parameters": tool.tool_def.parameters_json_schema}
    for tool in tools.values()
)
agent = Agent(f"openai:{os.getenv('MODEL', 'gpt-5-mini')}", tools=list(map(guarded, schemas)))
print(agent.run_sync(request).output)
