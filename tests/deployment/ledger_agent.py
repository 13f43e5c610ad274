"""An agent that writes down each call that was answered. Once the file LEDGER.hold exists, it stops in mid-session."""

import asyncio
import json
import os
from pathlib import Path


async def play(task):
    ledger = Path(os.environ["LEDGER"])
    for tool in (await task.tools("anthropic"))[:2]:
        reply = await task.call(tool["name"])
        with ledger.open("a") as lines:
            lines.write(json.dumps([task.tools_url, tool["name"], reply.outcome]) + "\n")
        if ledger.with_suffix(".hold").exists():
            ledger.with_suffix(".held").touch()
            await asyncio.Event().wait()
