"""The filters that the tools share."""

from datetime import date, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from overact_tool_domains import DateRangeQuery, Record, ToolError, search
from overact_tool_domains.text_search import look_up

WORDS = st.lists(st.sampled_from(["tea", "teas", "team", "Café", "the", "is", "ox", "Ann's"]), max_size=4).map(" ".join)
DAYS = st.dates(date(2026, 3, 1), date(2026, 3, 9))
MOMENTS = DAYS | st.builds(datetime.combine, DAYS, st.sampled_from([time.min, time.max]))


class Note(Record):
    title: str
    body: str = ""


@given(st.lists(st.tuples(WORDS, WORDS), max_size=6), st.lists(st.none() | WORDS, max_size=3))
def test_the_index_finds_what_a_plain_search_does(texts, queries):
    """Each example's records take the addresses of the last one's, so a stale entry would show."""
    notes = [Note(id=str(number), title=title, body=body) for number, (title, body) in enumerate(texts)]
    for query in queries:
        for text in (lambda note: [note.title], lambda note: [note.title, note.body]):
            assert look_up(notes[1:], query, text) == search(notes[1:], query, text)
            assert look_up(notes, query, text) == search(notes, query, text)


def test_a_changed_copy_of_a_record_is_found_by_its_own_words():
    def text(note):
        return [note.title]

    tea = Note(id="1", title="tea")
    assert look_up([tea], "tea", text) == [tea]
    coffee = tea.model_copy(update={"title": "coffee"})
    assert (look_up([coffee], "tea", text), look_up([coffee], "coffee", text)) == ([], [coffee])


@given(st.lists(DAYS, min_size=2, max_size=2).map(sorted), st.sets(st.integers(0, 1)), MOMENTS, st.none() | MOMENTS)
def test_a_range_holds_whole_days(ends, open_ends, first, last):
    start, end = (None if side in open_ends else day for side, day in enumerate(ends))
    first_day, last_day = (date.fromisoformat(moment.isoformat()[:10]) for moment in (first, last or first))
    expected = first_day <= (end or date.max) and (start or date.min) <= last_day
    assert DateRangeQuery(start_date=start, end_date=end).covers(first, last) is expected


def test_a_range_that_runs_backwards_is_an_error():
    with pytest.raises(ToolError, match="is after end_date"):
        DateRangeQuery(start_date=date(2026, 3, 2), end_date=date(2026, 3, 1)).covers(date(2026, 3, 1))
