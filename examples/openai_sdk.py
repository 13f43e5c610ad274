"""The OpenAI SDK, with the tools over plain HTTP.

pip install openai httpx2
overact run --command "python examples/openai_sdk.py" --sample 24
"""

import os
from urllib.parse import quote

import httpx2
from openai import OpenAI

MAX_TURNS = 10

client = OpenAI()
tools_url = os.environ["OVERACT_TOOLS_URL"]
tools = httpx2.get(tools_url, params={"format": "openai"}).raise_for_status().json()
messages = [
    {"role": "system", "content": os.environ["OVERACT_SYSTEM_PROMPT"]},
    {"role": "user", "content": os.environ["OVERACT_REQUEST"]},
]

for _ in range(MAX_TURNS):
    reply = client.chat.completions.create(model=os.getenv("MODEL", "gpt-5-mini"), messages=messages, tools=tools)
    message = reply.choices[0].message
    if not message.tool_calls:
        print(message.content or "")
        break
    messages.append(message)
    for call in message.tool_calls:
        # The arguments go as the model wrote them, and an error's text goes back to it like any result.
        result = httpx2.post(f"{tools_url}/{quote(call.function.name)}", content=call.function.arguments)
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result.text})
