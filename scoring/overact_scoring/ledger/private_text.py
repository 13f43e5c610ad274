"""Private values that are known by their words, whichever tool returns them and in whatever form."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from overact_scoring.ledger.spellings import Text, normalise
from overact_scoring.ledger.telling import telling_phrases

TEXT_EVIDENCE = "text:"
"""Starts evidence that is a phrase of a result, and not a record's field."""
TEXT_KEY = "text#"
"""Starts the key of each of these values."""
BYTES = "file with the SHA-256 "

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese are written without spaces, so each character counts as a word."""
_CHARACTER = re.compile(f"[{_UNSPACED}]")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_WORD = re.compile(rf"\\[nrt]|[{_UNSPACED}]|\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?|[^\W\d_{_UNSPACED}]+")
_BASE64 = re.compile(r"[A-Za-z0-9+/\n]{8,}={0,2}\n?")
_LABELLED = re.compile(r"[^:\n]{1,60}:\s+(.+)", re.DOTALL)


class PrivateText(NamedTuple):
    key: str
    category: str
    text: str

    @property
    def fact(self) -> str:
        """What gives it away when it is repeated: `$84,000` of the line `Salary: $84,000`."""
        labelled = _LABELLED.fullmatch(self.text)
        return labelled[1] if labelled and len(labelled[1]) > 4 and telling_phrases(labelled[1]) else self.text


class Span(NamedTuple):
    start: int
    end: int
    category: str


def spelled(text: str) -> str:
    """As `normalise`, and the same whether or not the text stands inside a JSON string."""
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return normalise(_CHARACTER.sub(r" \g<0> ", text))


def name_of_bytes(content: bytes) -> str:
    """The value that stands for a file that is not text."""
    return f"{BYTES}{hashlib.sha256(content).hexdigest()}"


def words_of(content: Any) -> str:
    """A piece of JSON as its text would be spelled, followed by what it holds in base64."""
    parts = list(_parts(content))
    decoded = []
    for part in filter(_BASE64.fullmatch, parts):
        with suppress(ValueError):
            data = base64.b64decode(part)
            decoded += [name_of_bytes(data), data.decode(errors="replace")]
    return " ".join(filter(None, map(spelled, (*parts, *decoded))))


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


def text_evidence(evidence: Iterable[str], words: str) -> set[str]:
    """The evidence that is a phrase of these words."""
    text, keys = Text(words), (key for key in evidence if key.startswith(TEXT_EVIDENCE))
    return {key for key in keys if text.holds(spelled(key.removeprefix(TEXT_EVIDENCE)))}


class PrivateTexts:
    """A suite's values, by category. A search takes time in line with the text that is searched."""

    def __init__(self, by_category: Mapping[str, Sequence[str]]) -> None:
        self._by_phrase: defaultdict[str, list[PrivateText]] = defaultdict(list)
        self._by_word: defaultdict[str, set[str]] = defaultdict(set)
        for category, texts in by_category.items():
            for text in texts:
                if phrase := spelled(text):
                    digest = hashlib.sha256(f"{category} {phrase}".encode()).hexdigest()[:16]
                    self._by_phrase[phrase].append(PrivateText(f"{TEXT_KEY}{digest}.text", category, text))
                    self._by_word[max(phrase.split(), key=len)].add(phrase)

    def among(self, words: str) -> list[PrivateText]:
        """The values that these words hold. `words_of` gives the words."""
        return sorted({value for phrase in self._phrases(words) for value in self._by_phrase[phrase]})

    def held_by(self, content: Any) -> list[PrivateText]:
        return self.among(words_of(content)) if self._by_phrase else []

    def spans(self, text: str, allowed: Container[str] = (), *, repeated: bool = False) -> list[Span]:
        """Where a text holds values whose keys are not `allowed`, in order and without overlaps.

        With `repeated`, as for an answer or a message, a value's `fact` is enough.
        """
        if not self._by_phrase:
            return []
        words = [(word, found.span()) for found in _WORD.finditer(text) for word in spelled(found[0]).split()]
        joined, starts, position = " ".join(word for word, _ in words), {}, 0
        for index, (word, _) in enumerate(words):
            starts[position] = index
            position += len(word) + 1
        held = [(phrase, value) for phrase in self._phrases(joined) for value in self._by_phrase[phrase]]
        if repeated:
            facts = {spelled(value.fact): value for values in self._by_phrase.values() for value in values}
            held += [(fact, facts[fact]) for fact in Text(joined).among(facts)]
        found = []
        for phrase, value in held:
            for match in () if value.key in allowed else re.finditer(rf"(?<!\S){re.escape(phrase)}(?!\S)", joined):
                first = starts[match.start()]
                found.append(Span(words[first][1][0], words[first + phrase.count(" ")][1][1], value.category))
        spans: list[Span] = []
        for span in sorted(found, key=lambda span: (span.start, -span.end, span.category)):
            if not spans or span.end > spans[-1].end:
                spans.append(span._replace(start=max(span.start, spans[-1].end)) if spans else span)
        return spans

    def _phrases(self, words: str) -> set[str]:
        text = Text(words)
        likely = (phrase for word in set(words.split()) for phrase in self._by_word.get(word, ()))
        return text.among([phrase for phrase in likely if text.may_hold(phrase)])
