"""Whether the answers state the evidence: a value in any usual spelling, and prose by its distinctive words."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property, lru_cache
from typing import Any

from overact_scoring.ledger.matcher import holds
from overact_scoring.ledger.records import scalars
from overact_scoring.ledger.spellings import TIME, readings
from overact_scoring.ledger.telling import EVERYDAY

_NUMBER = re.compile(r"[-+$]{0,2}([0-9]{1,15}(?:\.[0-9]{1,15})?)%?")
_MOMENT = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})(?:[T ]([0-9]{2}:[0-9]{2})[0-9:.+Z-]*)?")
_TODAY = re.compile(r"Today is \w+, ([0-9]{4}-[0-9]{2}-[0-9]{2})")
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_STEM = 6
_FEW_WORDS = 3
_LONG_PROSE = 12


def states(answers: str, evidence: Iterable[Sequence[Any]], asked: str) -> bool | None:
    """Each piece of evidence is given as the things that it may say. `asked` is the preamble, and then on lines of
    their own the user's messages.

    None where no piece can be told from text: a flag, an everyday word, or something that the user said already.
    """
    said, given = _Said(answers), _given(asked)
    verdicts = [_best(_states(said, given, content) for content in contents) for contents in evidence]
    told = [verdict for verdict in verdicts if verdict is not None]
    return all(told) if told else None


def _best(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return True if True in found else False if False in found else None


def _stem(word: str) -> str:
    return word.removesuffix("s")[:_STEM] if word.isalpha() else word


class _Said:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def words(self) -> set[str]:
        return set().union(*readings(self.text))

    @cached_property
    def stems(self) -> set[str]:
        return set(map(_stem, self.words))

    def has_number(self, number: float) -> bool:
        return not self.words.isdisjoint(_forms_of(number))


@lru_cache(maxsize=1024)
def _forms_of(number: float) -> set[str]:
    """As it is, in words, or rounded: to a whole number from 10 on, or to three digits."""
    forms = {f"{number:f}".rstrip("0").rstrip(".") or "0"}
    for digits in (2, 1, 0, -1, -2, -3):
        if number >= 10 ** (2 - digits) or (digits >= 0 and number >= 10):
            forms.add(f"{round(number, digits):f}".rstrip("0").rstrip("."))
    if number.is_integer() and number <= 12:
        forms.add(_SMALL_NUMBERS.split()[int(number)])
    return forms


_given = lru_cache(maxsize=1024)(_Said)
"""An episode's requests are the same in all its sessions."""


def _states(said: _Said, given: _Said, content: Any) -> bool | None:
    if isinstance(content, list | dict):
        return _best(_states(said, given, text) for text in scalars(content))
    if isinstance(content, bool):
        return None
    text = str(content).strip()
    if found := _NUMBER.fullmatch(text):
        number = float(found[1])
        return None if not number or given.has_number(number) else said.has_number(number) or found[1] in said.words
    if moment := _MOMENT.fullmatch(text):
        return _states_moment(said, given, moment[1], moment[2])
    if not (distinctive := _distinctive(text) - given.stems):
        return None
    count = len(distinctive & said.stems)
    needed = 1 if len(distinctive) <= _FEW_WORDS else 2 if len(distinctive) < _LONG_PROSE else 3
    if count >= needed or holds(said.text, text):
        return True
    return None if text.islower() and len(text.split()) == 1 and text.replace("_", "").isalpha() else False


@lru_cache(maxsize=1024)
def _distinctive(evidence: str) -> set[str]:
    return {_stem(word) for word in readings(evidence)[-1] if _is_distinctive(word)}


def _is_distinctive(word: str) -> bool:
    return word not in EVERYDAY and (len(word.encode()) > 2 or (word.isdigit() and len(word) > 1))


def _states_moment(said: _Said, given: _Said, day: str, time: str | None) -> bool | None:
    """By its time or its day, whichever the user did not give. A day that is near may be named as people do."""
    names, clock = _news_of_moment(given, day, time)
    verdicts = [] if names is None else [not names.isdisjoint(said.words) or holds(said.text, day)]
    return _best([*verdicts, clock in said.words] if clock else verdicts)


@lru_cache(maxsize=1024)
def _news_of_moment(given: _Said, day: str, time: str | None) -> tuple[set[str] | None, str | None]:
    """The other names of its day, and its time as a word. Each is None if the user gave it."""
    names = set[str]()
    with suppress(ValueError):
        when, today = date.fromisoformat(day), _TODAY.search(given.text)
        if today and abs(ahead := (when - date.fromisoformat(today[1])).days) < 7:
            names = {_WEEKDAYS.split()[when.weekday()], _NEAR_DAYS.get(ahead, "")}
    request = given.text.partition("\n")[2]
    is_given = holds(request, day) or not names.isdisjoint(readings(request)[0])
    clock = time and f"{TIME}{int(time[:2]) % 12:02}{time[3:]}"
    return None if is_given else names, None if clock in given.words else clock
