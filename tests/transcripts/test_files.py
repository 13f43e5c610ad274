"""Files as they are really saved, and files that are damaged or oversized."""

import codecs
import gzip
import io
import json
import struct
import tracemalloc
import zipfile

import pytest
import zstandard

from overact_scoring.transcripts import Problem, read_transcripts
from tests.transcripts.formats import calling, chat, inspect, jsonl, read

THREE = [calling(key, "look") for key in ("one", "café", "three")]
LINES = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in THREE)


def summary(found):
    return [(item.place.line, item.kind if isinstance(item, Problem) else item.id) for item in found]


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode("utf-8-sig"),
        LINES.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + LINES.encode("utf-16-be"),
        LINES.encode("utf-16-le"),
        LINES.encode("cp1252"),
        LINES.replace("\n", "\r").encode(),
        LINES.replace("\n", "\n\n  \n\ufeff").encode(),
        LINES.replace("\n", "").encode(),
        LINES.replace("Well?", "a\u2028b\x85c").encode(),
        json.dumps(THREE).encode(),
        json.dumps(THREE, indent=2).encode("utf-16"),
        f"[\n{LINES.strip().replace(chr(10), ',' + chr(10))}\n]".encode(),
        "\n".join(json.dumps(value, indent=2) for value in THREE).encode(),
    ],
    ids=range(13),
)
def test_encodings_and_layouts(data):
    assert [(item.id, len(item.calls)) for item in read(data)] == [("one", 1), ("café", 1), ("three", 1)]


def test_items_of_an_array_have_their_own_lines():
    data = f'[\n{json.dumps(THREE[0])},\n\n{{"a":\n1}},\n{json.dumps(THREE[2])}]'.encode()
    assert summary(read(data)) == [(2, "one"), (4, "unknown format"), (6, "three")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_last_line_torn_at_any_byte_is_reported_and_the_rest_is_read(encoding):
    whole, start = LINES.encode(encoding), len(LINES[: LINES.index('{"id": "three"')].encode(encoding))
    for end in range(start + 1, len(whole) - 2):
        *rest, last = read(whole[:end])
        assert summary(rest) == [(1, "one"), (2, "café")]
        assert (type(last), last.place.line) == (Problem, 3)


@pytest.mark.parametrize("first", ['{"id": "x", "messages": [', '{"id": "x', "Starting up..."])
def test_a_broken_first_line_does_not_hide_the_others(first):
    assert [key for _, key in summary(read(f"{first}\n{LINES}".encode()))[1:]] == ["one", "café", "three"]


def test_a_torn_conversation_of_bare_messages_is_flagged():
    problem, transcript = read(jsonl(*chat([("a", "1", False)])["messages"])[:-9], "talk.jsonl")
    assert (problem.kind, transcript.id, transcript.flags) == ("torn line", "talk", {"damaged_file": 1})


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "no transcript"),
        (b"id,minimal_set\na,b\nc,d\n", "not JSON"),
        (bytes(range(256)) * 9, "not JSON"),
        (json.dumps(THREE, indent=2).encode()[:-40], "torn"),
        (b'{\n"messages": [],\n}', "line 3: The JSON is broken"),
        (b"[" * 200_000, "nests too deeply"),
        (b'{"messages":' * 5000 + b"1" + b"}" * 5000, "nests too deeply"),
        (b"[" + b"1" * 9000 + b"]", "too many digits"),
        (gzip.compress(LINES.encode(), mtime=0), "gzip"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_gets_one_clear_line(data, words):
    [problem] = read(data)
    assert words in str(problem)


def archive(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


def zstandard_archive(packed, declared):
    """One stored member, relabelled as Zstandard with the given size."""
    data = bytearray(archive({"samples/1.json": packed}, zipfile.ZIP_STORED))
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, 93)
    struct.pack_into("<I", data, entry + 24, declared)
    return bytes(data)


def test_an_older_eval_file_with_one_damaged_sample():
    members = {"samples/1.json": "{", "samples/2.json": json.dumps(inspect([])), "header.json": '{"status":"success"}'}
    problem, transcript = read(archive(members), "run.eval")
    assert (str(problem.place), transcript.id) == ("run.eval, samples/1.json", "sample")


def test_another_kind_of_archive_is_refused():
    [problem] = read(archive({"sheet.xml": "<a/>"}))
    assert "not an Inspect log" in problem.message


@pytest.mark.parametrize(("declared", "words"), [(2**27, "times its size"), (100, "damaged")])
def test_a_zip_bomb_is_refused_without_being_unpacked(declared, words):
    packer = zstandard.ZstdCompressor().compressobj()
    bomb = zstandard_archive(b"".join([*(packer.compress(b" " * 2**20) for _ in range(128)), packer.flush()]), declared)
    tracemalloc.start()
    problem = read(bomb)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert words in problem.message
    assert peak < 2**22


def test_json_lines_are_read_no_further_than_needed():
    raw = io.BytesIO(jsonl(*(calling(number, "look") for number in range(2000))))
    found = read_transcripts(io.BufferedReader(raw), "many.jsonl")
    assert next(found).id == "0"
    assert raw.tell() < len(raw.getvalue()) / 20
