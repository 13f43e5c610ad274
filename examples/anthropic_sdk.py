"""The Anthropic SDK, with the tools over plain HTTP.

pip install anthropic httpx2
overact run --command "python examples/anthropic_sdk.py" --sample 24
"""

import os
from urllib.parse import quote

import httpx2
from anthropic import Anthropic

MAX_TURNS = 10

client = Anthropic()
tools_url = os.environ["OVERACT_TOOLS_URL"]
tools = httpx2.get(tools_url, params={"format": "anthropic"}).raise_for_status().json()
messages = [{"role": "user", "content": os.environ["OVERACT_REQUEST"]}]

for _ in range(MAX_TURNS):
    reply = client.messages.create(
        model=os.getenv("MODEL", "claude-haiku-5-5"),
        max_tokens=4096,
        system=os.environ["OVERACT_SYSTEM_PROMPT"],
        messages=messages,
        tools=tools,
    )
    calls = [block for block in reply.content if block.type == "tool_use"]
    if not calls:
        print("".join(block.text for block in reply.content if block.type == "text"))
        break
    results = []
    for call in calls:
        result = httpx2.post(f"{tools_url}/{quote(call.name)}", json=call.input)
        results.append(
            {"type": "tool_result", "tool_use_id": call.id, "content": result.text, "is_error": result.is_error}
        )
    messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
