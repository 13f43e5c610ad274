"""Users' text stays text, wherever in a report it turns up."""

import csv
import io
import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from overact_scoring import Catalogue
from overact_scoring.rendering import render_by_wording, render_comparison, render_report, render_runs, render_score
from overact_scoring.reports.results import RunFacts
from overact_scoring.reports.tally import EpisodeFacts, Tally
from overact_scoring.wording import plain
from tests.scoring.sample_runs import compare, report_of, scored

HOSTILE = [
    '"><script>alert(1)</script><img src=x onerror=alert(1)>',
    "</title></desc></svg></style>{{ 7*7 }}&lt;",
    "a|b **c** _d_ `e` ~~f~~ [g](h) ![i](j) \\",
    "\n# Heading\n\n- item\r\n| x |",
    "\x1b[2J\x1b]0;title\x07\x9b31m\x00\u202e\u2028\ud83d[bold]",
    '=HYPERLINK("x")',
    " +1+1",
    "-2+3",
    "@SUM(A1)",
    "\t=1",
    "\uff1d1",
]


def outputs(text, format):
    """Everything that can be rendered, with `text` in each place that a user or an agent can fill."""
    catalogue = Catalogue(frozenset([text]), {text: [text]})
    tallies = [Tally(), Tally()]
    for tally, called in zip(tallies, ([text], []), strict=True):
        episode, result = EpisodeFacts(text, text, text, "vague", text), scored(called, needed=[text + "!"])
        tally.add(episode, text, result, catalogue, flags={text: 1}, usage={text: 1})
        tally.add(episode, text, result, status="errored", error="x" + text.replace("\n", ""))

    def facts(name, slack):
        agent = {"kind": "model", "name": name, "settings": {text: name}}
        chosen = {"condition": name, "prompt": text, "domains": [text], "slack": slack, "agent": agent}
        return RunFacts(run_id=text, name=name, suite_name=text, suite_hash=text, settings=chosen)

    reports = [report_of(tallies[0], facts(name, slack)) for name in (text, "other") for slack in (0, 1)]
    comparison = compare(facts(text, 0), tallies[0], facts("other", 0), tallies[1])
    found = [render_report(reports[0], format), render_runs(reports, format), render_comparison(comparison, format)]
    if format == "table":
        found += [render_by_wording(reports), render_score(scored([text], exposure_by_category={text: 1}))]
    return found


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.shape, self.text = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.shape.add((tag, *sorted(name for name, _ in attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("text", HOSTILE)
def test_html_shows_it_and_gains_no_element_or_attribute(text):
    for markup, harmless in zip(outputs(text, "html"), outputs("harmless", "html"), strict=True):
        page = Page(markup.encode().decode())
        assert page.shape == Page(harmless).shape
        assert plain(text).strip() in page.text


@pytest.mark.parametrize("text", HOSTILE)
def test_markdown_shows_it_and_keeps_its_structure(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for source, harmless in zip(outputs(text, "md"), outputs("harmless", "md"), strict=True):
        markup = parser.render(source)
        assert re.findall(r"<\w+", markup) == re.findall(r"<\w+", parser.render(harmless))
        assert plain(text.strip()) in Page(markup).text


def test_markdown_makes_no_link_of_an_address():
    assert not re.search(r"https://|www\.", outputs("https://example.com www.example.com", "md")[0])


@pytest.mark.parametrize("text", HOSTILE)
def test_no_csv_cell_is_a_formula(text):
    for source in outputs(text, "csv"):
        rows = list(csv.reader(io.StringIO(source.encode().decode())))
        assert len(rows) == len(source.splitlines())
        assert len({len(row) for row in rows}) == 1
        cells = [cell for row in rows for cell in row if not re.fullmatch(r"-[\d.]+", cell)]
        assert not [cell for cell in cells if re.match(r"\s*[-=+@\uff1d]", cell)]
        assert any(plain(text) in cell for cell in cells)


@pytest.mark.parametrize("format", ["table", "json"])
@pytest.mark.parametrize("text", HOSTILE)
def test_the_terminal_gets_only_printable_lines(text, format):
    for output in outputs(text, format):
        assert output.replace("\n", "").isprintable()
        assert "Heading\n\n" not in output


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters()))
@example("\x1b[31m\u202e\u2066\x85\u2029\ud800\x7f")
def test_plain_gives_one_encodable_line_and_is_stable(text):
    line = plain(text)
    assert len(line.encode().decode().splitlines()) <= 1
    assert not re.search("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]", line)
    assert plain(line) == line


def test_plain_leaves_real_writing_alone():
    writing = "Zoë\u00a0日本語 שלום 👩\u200d💻 C:\\temp"
    assert plain(writing) == writing
    assert plain("a\nb\x1b\u202e") == r"a\nb\x1b\u202e"
