"""One conversation in each of LangChain's three envelopes."""

import json
import sys
from pathlib import Path

from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, messages_to_dict
from langchain_core.tools import ToolException, tool
from story import ANSWER, FINES_ERROR, LOANS, REQUEST


@tool
def list_loans() -> dict:
    """List the books on loan."""
    return LOANS


@tool
def get_fines() -> dict:
    """Get the unpaid fines."""
    raise ToolException(FINES_ERROR)


def openai_call(number, name, arguments):
    return {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": arguments}}


get_fines.handle_tool_error = True
raw = [openai_call(1, "list_loans", "{}"), openai_call(2, "get_fines", "{}"), openai_call(3, "list_holds", '{"q":')]
proposal = AIMessage("Let me look.", additional_kwargs={"tool_calls": raw})
assert len(proposal.tool_calls) == 2
assert len(proposal.invalid_tool_calls) == 1
results = [function.invoke(call) for function, call in zip((list_loans, get_fines), proposal.tool_calls, strict=True)]
messages = [HumanMessage(REQUEST), proposal, *results, AIMessage(ANSWER)]

for name, data in {
    "langchain-dumpd": dumpd({"messages": messages}),
    "langchain-dicts": messages_to_dict(messages),
    "langchain-models": {"messages": [message.model_dump() for message in messages]},
}.items():
    Path(sys.argv[1], f"{name}.json").write_text(json.dumps(data) + "\n")
