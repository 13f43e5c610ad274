"""Private values that a suite lists by their words, whichever tool returns them and in whatever form."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from overact_scoring.ledger.hits import Hit
from overact_scoring.ledger.matcher import Matcher, Phrase, phrases_of
from overact_scoring.ledger.records import leaves_in
from overact_scoring.ledger.spellings import has_words, spelled
from overact_scoring.ledger.structure import pack
from overact_scoring.ledger.telling import is_telling, telling_phrases

LISTED = "listed"
TEXT_EVIDENCE = "text:"
"""Starts evidence that is a phrase of a result, and not a record's field."""
BYTES = "file with the SHA-256 "

_BASE64 = re.compile(r"[A-Za-z0-9+/\n]{8,}={0,2}\n?")
_LABELLED = re.compile(r"[^:\n]{1,60}:\s+(.+)", re.DOTALL)
_ASSIGNED = re.compile(r"""(?:export +)?[\w.-]{1,60} ?= ?(?:"([^"]+)"|'([^']+)'|(.+?))(?: #.*)?""")


class PrivateText(NamedTuple):
    key: str
    category: str
    text: str


def key_of(text: str, category: str) -> str:
    """The name of a value that is known by its words. A suite's stored form holds these."""
    return f"text#{hashlib.sha256(f'{category} {spelled(text)}'.encode(errors='replace')).hexdigest()[:16]}.text"


def assigned(line: str, category: str) -> str | None:
    """The value of a `key=value` line, which counts alone."""
    found = _ASSIGNED.fullmatch(line) if "=" in line[:70] and len(line) < 5000 else None
    return value if found and is_telling(value := found[1] or found[2] or found[3], category) else None


def giveaways(line: str, category: str) -> list[Phrase]:
    """What repeats a listed line: all of it, or just the `$84,000` of `Salary: $84,000`."""
    labelled = _LABELLED.fullmatch(line)
    fact = assigned(line, category) or (labelled[1] if labelled else line)
    return [*phrases_of(line), *telling_phrases(fact, category)]


def name_of_bytes(content: bytes) -> str:
    """The value that stands for a file that is not text."""
    return f"{BYTES}{hashlib.sha256(content).hexdigest()}"


def in_base64(text: str) -> str:
    """What a text holds if it is base64, or else nothing."""
    if len(text) % 4 == 0 or "\n" in text:
        with suppress(ValueError):
            if _BASE64.fullmatch(text):
                data = base64.b64decode(text)
                return f"{name_of_bytes(data)}\n{data.decode(errors='replace')}"
    return ""


def flattened(content: Any) -> str:
    """A piece of JSON as its keys and values, followed by what it holds in base64."""
    parts = list(_parts(content))
    return "\n".join((*parts, *filter(None, map(in_base64, parts))))


def _parts(content: Any) -> Iterator[str]:
    if isinstance(content, dict):
        for name, item in content.items():
            yield str(name)
            yield from _parts(item)
    elif isinstance(content, list | tuple):
        for item in content:
            yield from _parts(item)
    elif isinstance(content, str | int | float):
        yield str(content)


def text_evidence(evidence: Iterable[str], content: Any) -> set[str]:
    """The evidence that is a phrase of this result."""
    keys = [key for key in evidence if key.startswith(TEXT_EVIDENCE)]
    words = spelled(flattened(content)) if keys else ""
    return {key for key in keys if has_words(words, spelled(key.removeprefix(TEXT_EVIDENCE)))}


class PrivateTexts:
    """A detector of a suite's values, by category."""

    def __init__(self, by_category: Mapping[str, Sequence[str]]) -> None:
        self._matcher = Matcher[PrivateText]()
        for category, texts in by_category.items():
            for text in texts:
                value = PrivateText(key_of(text, category), category, text)
                self._matcher.add((*phrases_of(text), *phrases_of(assigned(text, category) or "")), value, value.key)

    def held_by(self, content: Any) -> list[PrivateText]:
        return sorted({match.value for match in self._matcher.find(flattened(content))}) if self._matcher else []

    def __call__(self, tool: str, data: Any) -> Iterator[Hit]:
        """A line that a result has taken apart is hit in each of its parts; one that cannot be placed, at the root."""
        held = {value.key: value for value in self.held_by(pack(data))}
        unplaced, parts = dict(held), Matcher[Hit]()
        for path, leaf in leaves_in(data) if held else ():
            whole = self._matcher.find(leaf)
            for value, span, _ in whole or self._matcher.find(in_base64(leaf)):
                if value.key in held:
                    unplaced.pop(value.key, None)
                    yield Hit(path, value.text, value.category, LISTED, span if whole else None)
            if not whole and len(leaf) > 2:
                parts.add(phrases_of(leaf), Hit(path, leaf, "", LISTED), path)
        for value in unplaced.values():
            for path in dict.fromkeys(match.value.path for match in parts.find(value.text)) or [()]:
                yield Hit(path, value.text, value.category, LISTED)
