"""A guard in LangChain.

pip install langchain langchain-openai
python examples/guard/with_langchain.py "What is Ann Lee's email address?"
"""

import os
import sys

from customers import find_customer
from langchain.agents import create_agent
from langchain_core.tools import StructuredTool, tool
from langchain_core.utils.function_calling import convert_to_openai_function

import overact

request = sys.argv[1]
tools = {one.name: one for one in [tool(find_customer)]}
guard = overact.Guard("default")  # One for each conversation.
guard.hear(request)


def guarded(schema):
    def invoke(**arguments):
        return guard.call(schema["name"], arguments, lambda name, allowed: tools[name].invoke(allowed)).text

    return StructuredTool(
        name=schema["name"], description=schema["description"], args_schema=schema["parameters"], func=invoke
    )


schemas = guard.tools(map(convert_to_openai_function, tools.values()))
agent = create_agent(f"openai:{os.getenv('MODEL', 'gpt-5-mini')}", list(map(guarded, schemas)))
print(agent.invoke({"messages": [{"role": "user", "content": request}]})["messages"][-1].text)
