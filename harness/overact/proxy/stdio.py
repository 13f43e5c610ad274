"""One client, on standard input and output."""

import asyncio
import threading
from contextlib import suppress
from typing import IO

from overact.proxy import messages
from overact.proxy.client import Client
from overact.proxy.messages import LONGEST_MESSAGE, Failure, Json
from overact.proxy.relay import Setup, check

_FIRST_MESSAGE_SECONDS = 0.2
_LAST_REPLY_SECONDS = 10
_READ_AHEAD = 64


async def serve(setup: Setup, source: IO[bytes], sink: IO[bytes]) -> None:
    """Until the input ends. Raises PolicyError or Failure if it cannot start."""
    loop, lines, room = asyncio.get_running_loop(), asyncio.Queue[bytes](), threading.Semaphore(_READ_AHEAD)

    def read() -> None:
        """In a thread, since not every kind of input can be awaited."""
        with suppress(RuntimeError):  # The loop has closed.
            while room.acquire() and (line := source.readline(LONGEST_MESSAGE + 1)):
                rest = line
                while rest and not rest.endswith(b"\n"):
                    rest = source.readline(LONGEST_MESSAGE)
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    def send(message: Json) -> None:
        try:
            sink.write(messages.encode(message) + b"\n")
            sink.flush()
        except OSError:  # The client has left.
            lines.put_nowait(b"")

    threading.Thread(target=read, daemon=True).start()
    client = Client(setup, send)
    try:
        line = await _start(setup, client, lines)
        while line:
            room.release()
            try:
                if line.strip():
                    client.receive(messages.decode(line), send)
            except Failure as failure:
                send(failure.reply())
            line = await lines.get()
        await client.finish(_LAST_REPLY_SECONDS)
    finally:
        await client.close()


async def _start(setup: Setup, client: Client, lines: asyncio.Queue[bytes]) -> bytes:
    """Checks the policy against the servers, and gives the first line.

    A client speaks at once, so its own servers can be checked, and need not be started twice.
    """
    line, first = None, Json()
    with suppress(TimeoutError, Failure):
        line = await asyncio.wait_for(lines.get(), _FIRST_MESSAGE_SECONDS)
        first = messages.decode(line)
    if first.get("method") == "initialize" or messages.VERSION in messages.part(
        messages.part(first, "params"), "_meta"
    ):
        await client.begin(first)
    else:
        await check(setup)
    return await lines.get() if line is None else line
