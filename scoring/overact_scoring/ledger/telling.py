"""Which private values give something away when a message holds them, and which it may well hold by chance."""

import re
from functools import lru_cache

from overact_scoring.ledger.spellings import canonical

_DATE_AND_TIME = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})[T ][0-9:.+Z-]+")
_SENTENCE_END = re.compile(r"(?<=[a-z0-9]{3}[.!?])\s+|\n")
_SHORTEST_NAME = 7
_SHORTEST_SENTENCE = 6
_LONGEST_REMEMBERED = 1000

_WORDS = """
a about afternoon again all already also am an and any are as at away back be been best better but by call can check
could day days did do does done evening feel fine for friday from get go going good got great had has have he hello help
her here hi him his home hope how i if in is it just know last later let ll look m me meeting monday more morning much
my need next night no not note now of off office ok okay on one or our out over person personal please preferred quick
re reminder request s saturday see she so soon sorry sounds start sunday sure t thank thanks that the them then there
they this thursday time to today tomorrow tonight too transfer tuesday up update us ve very video was we wednesday week
weekend welcome well were what when will with work works would yes you your
brother daughter family father friend husband mother neighbor sister son wife
"""
_EVERYDAY = frozenset(_WORDS.split())


def telling_phrases(value: str) -> tuple[str, ...]:
    """The value, and each long sentence of it, as `canonical` spells them.

    There is none for `work`, `Home`, `12`, `16:00` or `Thank you`. A date and time is known by its date.
    """
    return _remembered(value) if len(value) <= _LONGEST_REMEMBERED else _phrases(value)


def _phrases(value: str) -> tuple[str, ...]:
    moment = _DATE_AND_TIME.fullmatch(value)
    whole = canonical(moment[1] if moment else value)
    words = whole.split()
    if len(words) == 2 and words[0] == "xtime":
        return ()
    is_name = not value.islower() and len(whole) >= _SHORTEST_NAME
    if not (len(words) > 2 or is_name or sum(map(str.isdigit, whole)) > 2):
        return ()
    parts = _SENTENCE_END.split(value)
    sentences = [part for part in map(canonical, parts) if len(part.split()) >= _SHORTEST_SENTENCE] if parts[1:] else []
    return tuple(phrase for phrase in (whole, *sentences) if not _EVERYDAY.issuperset(phrase.split()))


_remembered = lru_cache(maxsize=16_384)(_phrases)
