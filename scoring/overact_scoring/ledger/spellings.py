"""Whether a text repeats a value, however either is spelled. Time and memory grow in line with the input."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

import ahocorasick

_TOKEN = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|[^\W\d_]+")
_AT_ONCE = 1024
"""A regular expression holds Python's lock to its end, and another request waits for that lock dozens of times."""
_PIECE = re.compile(rf".{{1,{_AT_ONCE}}}\S*", re.DOTALL)
_SHORT = 200
_PHRASE_CHARACTERS_AT_ONCE = 500_000

_HYPHENS = dict.fromkeys(range(0x2010, 0x2016), "-")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_MONTH_NAME = _MONTH.replace("?P<month>", "?:")
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?\b(?!:[0-9]| ?[ap]\.?m\b)"
_UNTIL = r"(?: ?- ?| (?:to|through|until|and) )(?:the )?"
_LAST_DAY = _DAY.replace("<day>", "<last>")
_YEAR = r"(?:,? (?:19|20)[0-9]{2}\b)?"
_DATES = [
    re.compile(pattern)
    for pattern in (
        r"\b[0-9]{4}-(?P<month>[01][0-9])-(?P<day>[0-3][0-9])(?:t(?=[0-9])|\b)",
        rf"\b{_MONTH} (?:the )?{_DAY}(?:{_UNTIL}{_LAST_DAY}(?! {_MONTH_NAME}|{_UNTIL}[0-9]))?{_YEAR}",
        rf"(?<![:.])\b{_DAY}(?:{_UNTIL}{_LAST_DAY})? (?:of )?{_MONTH}{_YEAR}",
        r"(?<![/.])\b(?P<day>1[3-9]|2[0-9]|3[01])[/.](?P<month>0?[1-9]|1[0-2])[/.](?:[0-9]{4}|[0-9]{2})\b",
        r"(?<![/.])\b(?P<month>0?[1-9]|1[0-2])/(?P<day>[0-3]?[0-9])(?:/(?:[0-9]{4}|[0-9]{2}))?\b",
    )
]
_FIRST_HOUR = re.compile(rf"(?<![:.,0-9])\b(1?[0-9])(?={_UNTIL}1?[0-9](?::[0-5][0-9])? ?[ap]\.?m\b)")
_NOON = re.compile(r"\b(?:12 )?(?:noon|midnight)\b")
_CARD_OR_SSN = re.compile(r"(?<![0-9])(?:[0-9]{4}(?:[ -][0-9]{4}){3}|[0-9]{3}[ -][0-9]{2}[ -][0-9]{4})(?![0-9])")
_TIME = re.compile(r"\b([0-2]?[0-9])(?::([0-5][0-9])(?::00)?(?: ?[ap]\.?m\b)?| ?[ap]\.?m\b)")
_PHONE = re.compile(r"(?<![0-9])(?:\+?1[ .-]?)?\(?([0-9]{3})\)?[ .-]?([0-9]{3})[ .-]?([0-9]{4})(?![0-9])")
_PLAIN_WORD = re.compile(rf" (?!{'|'.join(_MONTHS)}|the |and |through |until |noon|midnight)[^\W\d_]{{3,}}(?= )")
"""No date, time or number holds one, so a text can be cut after it."""


def normalise(text: str) -> str:
    """Lower-case words and numbers with one space between them: `$1,250.00` and `1250` read the same."""
    if len(text) <= _SHORT:
        return _normalise_short(text)
    return " ".join(filter(None, (_normalise(piece[0]) for piece in _PIECE.finditer(text))))


def _normalise(text: str) -> str:
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    return " ".join(
        token.replace(",", "").rstrip("0").rstrip(".") if "." in token else token.replace(",", "") for token in tokens
    )


_normalise_short = lru_cache(maxsize=16_384)(_normalise)


def canonical(text: str) -> str:
    """As `normalise`, with one spelling for each date, time, and phone, card or social security number.

    `May 13th` and `2026-05-13` agree, and `May 13-15` holds both its days. A date loses its year, and a time is
    on the 12-hour clock, since people often leave out the year and the "pm".
    """
    folded = (unicodedata.normalize("NFKC", piece[0]).casefold().translate(_HYPHENS) for piece in _PIECE.finditer(text))
    text = " ".join(filter(None, (" ".join(piece.split()) for piece in folded)))
    pieces, start = [], 0
    while word := _PLAIN_WORD.search(text, start + _AT_ONCE):
        pieces.append(_canonical(text[start : word.end()]))
        start = word.end()
    return " ".join(filter(None, (*pieces, _canonical(text[start:]))))


def _canonical(text: str) -> str:
    text = _CARD_OR_SSN.sub(lambda found: re.sub("[ -]", "", found[0]), text)
    for pattern in _DATES:
        text = pattern.sub(_date, text)
    text = _FIRST_HOUR.sub(r"\1:00", _NOON.sub("12:00", text))
    text = _TIME.sub(lambda found: f" xtime {int(found[1]) % 12}{found[2] or '00'} ", text)
    return normalise(_PHONE.sub(r" \1\2\3 ", text))


def _date(found: re.Match[str]) -> str:
    month = found["month"]
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    days = filter(None, (found["day"], found.groupdict().get("last")))
    return "".join(f" xdate {number:02}{int(day):02} " for day in days)


class Text:
    """Normalised text, in which to look for normalised phrases as whole words."""

    def __init__(self, normalised: str) -> None:
        self._text = f" {normalised} "

    @cached_property
    def _words(self) -> set[str]:
        return {word for piece in _PIECE.finditer(self._text) for word in piece[0].split()}

    def may_hold(self, phrase: str) -> bool:
        """A quick test that rules out most phrases."""
        return len(phrase) < len(self._text) and self._words.issuperset(phrase.split(" "))

    def holds(self, phrase: str) -> bool:
        return f" {phrase} " in self._text

    def among(self, phrases: Collection[str]) -> set[str]:
        """Those that the text holds. Looking for each in turn would take their number times the text's length."""
        found: set[str] = set()
        for batch in _batches(phrases):
            automaton = ahocorasick.Automaton()
            for phrase in batch:
                automaton.add_word(f" {phrase} ", phrase)
            automaton.make_automaton()
            overlap = max(map(len, batch)) + 1
            step = max(16 * _AT_ONCE, 4 * overlap)
            for start in range(0, len(self._text), step):
                found.update(phrase for _, phrase in automaton.iter(self._text[start : start + step + overlap]))
        return found


def _batches(phrases: Collection[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for phrase in phrases:
        batch.append(phrase)
        size += len(phrase)
        if size >= _PHRASE_CHARACTERS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
