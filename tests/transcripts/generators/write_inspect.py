"""One sample over two epochs, in both of Inspect's log formats."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageTool, ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolError, tool
from story import ANSWER, FINES_ERROR, LOANS, REQUEST


@tool
def list_loans():
    async def execute():
        """List the books on loan."""
        return json.dumps(LOANS)

    return execute


@tool
def get_fines():
    async def execute():
        """Get the unpaid fines."""
        raise ToolError(FINES_ERROR)

    return execute


def reply(messages, *_):
    turn = sum(isinstance(message, ChatMessageTool) for message in messages)
    if turn < 2:
        output = ModelOutput.for_tool_call("mockllm", ("list_loans", "get_fines")[turn], {})
    else:
        output = ModelOutput.from_content("mockllm", ANSWER)
    output.usage = ModelUsage()  # Else the mock model counts tokens, with a vocabulary that it downloads.
    return output


target = Path(sys.argv[1]).resolve()
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)  # Outside a repository, so that the logs name none.
    for log_format in ("eval", "json"):
        task = Task([Sample(REQUEST, id="due-date")], solver=[use_tools(list_loans(), get_fines()), generate()])
        model = get_model("mockllm/model", custom_outputs=reply)
        [log] = eval(task, model, epochs=2, log_format=log_format, log_dir="logs", display="none")
        assert log.status == "success", log.error
        shutil.copy(log.location, target / f"inspect.{log_format}")
