"""One file's transcripts. The format is told from the content, value by value."""

import io
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import PurePath
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any

from overact_scoring.transcripts import exports, inspect_logs
from overact_scoring.transcripts.archives import Archive
from overact_scoring.transcripts.documents import Document, read_documents
from overact_scoring.transcripts.envelopes import named, read_conversation
from overact_scoring.transcripts.exports import Exported
from overact_scoring.transcripts.messages import is_message
from overact_scoring.transcripts.shapes import TOO_DEEP, Place, Problem, Transcript, Unreadable, quoted
from overact_scoring.transcripts.spans import holds_spans, is_span, spans_in
from overact_scoring.transcripts.traces import Traces, read_spans

Found = Transcript | Exported | Problem

_PACKED = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "Zstandard"}
_SPOOLED_IN_MEMORY = 2**18


def read_transcripts(stream: io.BufferedReader, name: str) -> Iterator[Found]:
    """`name` is the file's, for messages and for the id of a transcript that has none."""
    found = _contents(stream, name)
    head = list(islice(found, 2))
    if not head:
        yield Problem(Place(name), "unknown format", "It holds no transcript.")
    stem = PurePath(name).stem
    for number, item in enumerate(chain(head, found), 1):
        if isinstance(item, Transcript):
            is_whole_file = len(head) == 1 or (not item.id and "damaged_file" in item.flags)
            item.id = item.id or (stem if is_whole_file else f"{stem}#{number}")
            item.aliases += (stem,) * is_whole_file
        yield item


def _contents(stream: io.BufferedReader, name: str) -> Iterator[Found]:
    start = stream.peek(4)
    if packing := next((packing for magic, packing in _PACKED.items() if start.startswith(magic)), None):
        yield Problem(Place(name), "unknown format", f"It is packed with {packing}. Unpack it, or pipe it in.")
    elif start.startswith(b"PK\x03\x04"):
        with ExitStack() as stack:
            file: IO[bytes] = stream
            if not stream.seekable():
                shutil.copyfileobj(stream, file := stack.enter_context(TemporaryFile()))
            yield from _guarded(Place(name), partial(_archive, file, name))
    else:
        with SpooledTemporaryFile(_SPOOLED_IN_MEMORY) as spool:
            yield from _JsonFile(name, Traces(spool)).read(stream)


def _guarded(place: Place, read: Callable[[], Transcript | Exported | Iterator[Found] | None]) -> Iterator[Found]:
    try:
        found = read()
        if isinstance(found, Transcript):
            found.place = place
        yield from [found] if isinstance(found, Transcript | Exported) else found or ()
    except Unreadable as error:
        yield Problem(place, "not understood", str(error))
    except RecursionError:
        yield Problem(place, "nested too deeply", TOO_DEEP)


def _archive(file: IO[bytes], name: str) -> Iterator[Found]:
    archive = Archive(file)
    samples = [member for member in archive.members if member.startswith("samples/") and member.endswith(".json")]
    if not samples and not archive.members.keys() & {"header.json", "_journal/start.json"}:
        raise Unreadable("Unknown format: this ZIP archive is not an Inspect log.")

    def read_sample(member: str) -> Transcript:
        return inspect_logs.read_sample(archive.read(member))

    for member in samples:
        yield from _guarded(Place(name, part=member), partial(read_sample, member))
    header = archive.read("header.json") if "header.json" in archive.members else {}
    inspect_logs.check_log(header if isinstance(header, dict) else {}, len(samples))


class _JsonFile:
    """Most values are whole transcripts. Bare messages and spans are gathered, and become transcripts at the end."""

    def __init__(self, name: str, traces: Traces) -> None:
        self._name, self._traces = name, traces
        self._messages: list[Any] = []
        self._first_message = Place(name)
        self._damaged = False

    def read(self, stream: io.BufferedReader) -> Iterator[Found]:
        for document in read_documents(stream, self._name):
            for found in [document] if isinstance(document, Problem) else self._document(document):
                self._damaged = self._damaged or isinstance(found, Problem)
                yield found
        for found in self._gathered():
            if self._damaged and isinstance(found, Transcript):
                found.flags["damaged_file"] = 1
            yield found

    def _document(self, document: Document) -> Iterator[Found]:
        value, line, item_lines = document
        is_batch = isinstance(value, list) and not any(map(is_message, value))
        for item, at in zip(value, item_lines, strict=True) if is_batch else [(value, line)]:
            place = Place(self._name, at)
            yield from _guarded(place, partial(self._value, item, place))

    def _value(self, value: Any, place: Place) -> Transcript | Exported | Iterator[Found] | None:
        data = {"messages": value} if isinstance(value, list) else value
        if not isinstance(data, dict):
            return _unknown(place, "this is not a JSON object")
        if data.get("format") == exports.FORMAT:
            return exports.read_export(data, place)
        if inspect_logs.is_log(data):
            return _log(data, place)
        if inspect_logs.is_sample(data):
            return inspect_logs.read_sample(data)
        if holds_spans(data):
            if data.keys() & {"id", "episode_id"} and not is_span(data):
                return named(read_spans(spans_in(data)), data)
            self._traces.add(spans_in(data), place.line or 1)
        elif is_message(data):
            self._first_message = self._first_message if self._messages else place
            self._messages.append(data)
        else:
            keys = ", ".join(map(quoted, islice(data, 6))) or "no fields"
            return read_conversation(data) or _unknown(place, f"found no messages or spans in an object with {keys}")
        return None

    def _gathered(self) -> Iterator[Found]:
        if self._messages:
            yield from _guarded(self._first_message, partial(read_conversation, {"messages": self._messages}))
        groups = self._traces.groups()
        for name, line, offsets in groups:
            yield from _guarded(Place(self._name, line), partial(self._trace, name, offsets, alone=len(groups) == 1))

    def _trace(self, name: str, offsets: list[int], *, alone: bool) -> Transcript:
        transcript = read_spans(self._traces.spans(offsets))
        transcript.id, transcript.aliases = ("", (name,)) if alone else (name, ())
        return transcript


def _log(log: dict[str, Any], place: Place) -> Iterator[Found]:
    samples = log["samples"] if isinstance(log.get("samples"), list) else []
    for number, sample in enumerate(samples, 1):
        yield from _guarded(place._replace(part=f"sample {number}"), partial(inspect_logs.read_sample, sample))
    inspect_logs.check_log(log, len(samples))


def _unknown(place: Place, cause: str) -> Iterator[Found]:
    yield Problem(place, "unknown format", f"Unknown format: {cause}.")
