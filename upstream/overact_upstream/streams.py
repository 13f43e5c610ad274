"""A stream of raw JSON-RPC messages to one server.

The SDK's transports are not used. They turn a failure of the line into an error that looks like the server's own, and
they parse each message into models, which lose what they do not know.
"""

import asyncio
import os
import sys
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
import msgspec

from overact_upstream import keeper
from overact_upstream.config import Server
from overact_upstream.credentials import inheritable
from overact_upstream.errors import Broken
from overact_upstream.messages import MAX_BYTES, Json, Stream, messages_in

_GRACE_SECONDS = 1.0
_LONGEST_OUTPUT_LINE = 4096


@asynccontextmanager
async def open_stream(server: Server, max_bytes: int = MAX_BYTES) -> AsyncIterator[Stream]:
    """Makes no handshake. A message of more than `max_bytes` is a failure. Raises Broken."""
    server.check_variables()
    if server.command:
        stream: Stream = await _Stdio.start(server, max_bytes)
    else:
        from overact_upstream.http_stream import HttpStream  # Its library is slow to import.

        stream = HttpStream(server, max_bytes)
    try:
        yield stream
    finally:
        with anyio.CancelScope(shield=True):
            await stream.close()


class _Stdio:
    def __init__(self, process: asyncio.subprocess.Process, max_bytes: int) -> None:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self._process, self._in, self._out, self._max_bytes = process, process.stdin, process.stdout, max_bytes
        self._batch: deque[Json] = deque()
        self._output: deque[str] = deque(maxlen=5)
        self._ending = "it closed its output"
        self._listening = asyncio.create_task(self._listen(process.stderr))

    @classmethod
    async def start(cls, server: Server, max_bytes: int) -> "_Stdio":
        pipe = asyncio.subprocess.PIPE
        inherited = {name: value for name, value in inheritable(os.environ).items() if name not in server.dropped}
        try:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-E", "-P", keeper.__file__, *server.command),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=inherited | dict(server.env),
                cwd=server.cwd,
                limit=max_bytes,
                start_new_session=True,
            )
        except OSError as error:
            raise Broken(f"it cannot be started in {server.cwd}: {error.strerror}") from None
        except ValueError as error:
            raise Broken(f"it cannot be started: {error}") from None
        return cls(process, max_bytes)

    async def send(self, message: Json) -> None:
        try:
            if self._in.is_closing():
                raise BrokenPipeError
            self._in.write(msgspec.json.encode(message) + b"\n")
            await self._in.drain()
        except OSError:
            raise await self._ended() from None

    async def receive(self) -> Json:
        while not self._batch:
            try:
                line = await self._out.readline()
            except ValueError:
                raise Broken(f"it wrote a line of more than {self._max_bytes:,} bytes") from None
            if not line:
                raise await self._ended()
            self._batch.extend(messages_in(line))
            if not self._batch and b'"jsonrpc"' in line[:100] and line.startswith(b"{"):
                raise Broken("it wrote a message that cannot be read as JSON-RPC")
            if not self._batch:
                self._note(line)
        return self._batch.popleft()

    async def close(self) -> None:
        self._in.close()
        draining = asyncio.create_task(self._drain())
        for end in keeper.ENDINGS:
            await asyncio.wait([self._listening], timeout=_GRACE_SECONDS)
            if self._process.returncode is None and not self._listening.done():
                keeper.end_children(self._process.pid, end)
        with anyio.move_on_after(_GRACE_SECONDS):
            await self._process.wait()
        self._listening.cancel()
        draining.cancel()

    async def _drain(self) -> None:
        with suppress(RuntimeError):  # The stream's user may still be reading.
            while await self._out.read(self._max_bytes):
                pass

    async def _listen(self, errors: asyncio.StreamReader) -> None:
        while not errors.at_eof():
            with suppress(ValueError):
                self._note(await errors.readline())

    def _note(self, line: bytes) -> None:
        """A line is never cut, since a part of a credential could not be starred out."""
        text = line.decode(errors="replace").strip()
        if text.startswith(keeper.MARK):
            self._ending = text.removeprefix(keeper.MARK)
        elif 0 < len(text) < _LONGEST_OUTPUT_LINE:
            self._output.append(text)

    async def _ended(self) -> Broken:
        await asyncio.wait([self._listening], timeout=_GRACE_SECONDS)
        return Broken(self._ending, " | ".join(self._output))
