import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overact_scoring.rendering import charts, html, render_report, render_runs
from overact_scoring.rendering.charts.svg import Axis
from overact_scoring.rendering.run_facts import sweep_series
from overact_scoring.rendering.views.comparison import comparison_document
from overact_scoring.rendering.views.report import report_document
from overact_scoring.rendering.views.runs import runs_document
from overact_scoring.reports.results import Estimate
from overact_scoring.reports.tally import Tally
from tests.scoring.sample_runs import compare, played, report_of, run_facts, suite

REPORT = report_of(played())


def variant(**settings):
    return replace(REPORT, **vars(run_facts(**settings)))


def elements(markup, name):
    return ElementTree.fromstring(markup).findall(f".//{{*}}{name}")


def test_the_page_is_self_contained_and_every_chart_has_a_text_alternative():
    page = render_report(REPORT, "html")
    assert not re.search(r"<script|<link|<img|\b(src|href|style)=|url\(|@import", page)
    drawings = re.findall(r"<svg.*?</svg>", page)
    assert len(drawings) == 6
    for drawing in drawings:
        assert ElementTree.fromstring(drawing).get("role") == "img"
        assert elements(drawing, "title")[0].text
        assert re.search(r"\d", elements(drawing, "desc")[0].text)


def test_bars_and_whiskers_are_to_scale():
    groups = {"a": {"sir": Estimate(1, 0.5, 2, 9)}, "b": {"sir": Estimate(3, None, None, 1)}}
    drawing = charts.bars(groups | {"c": {"sir": Estimate(None, None, None, 0)}}, ["sir"])
    one, three = (float(bar.get("width")) for bar in elements(drawing, "rect"))
    whisker = next(line for line in elements(drawing, "line") if line.get("class") == "whisker")
    assert three == pytest.approx(3 * one, rel=1e-3)
    assert float(whisker.get("x2")) - float(whisker.get("x1")) == pytest.approx(1.5 * one, rel=1e-3)


def test_the_heat_map_fits_48_tools_on_a_phone_with_a_figure_in_each_cell():
    tools = suite().tools
    everything = {tool.domain: dict.fromkeys(tools, Estimate(0.25, None, None, 1)) for tool in tools.values()}
    drawing = charts.heat_map(everything)
    texts = [text.text for text in elements(drawing, "text")]
    assert set(tools) <= set(texts)
    assert texts.count("25") == 48 * 8
    assert float(ElementTree.fromstring(drawing).get("width")) < 375


def test_points_on_one_spot_get_numbers_that_do_not_overlap():
    drawing = charts.runs_scatter([REPORT] * 12)
    places = {(text.get("x"), text.get("y")) for text in elements(drawing, "text") if text.get("class") == "halo"}
    assert len(places) == 12


def test_nothing_to_draw_gives_no_chart():
    empty = report_of(Tally(), unfinished=1)
    assert charts.report_scatter(empty) == charts.runs_scatter([]) == charts.heat_map({"hr": {}}) == ""
    assert charts.bars({}, ["sir", "tcr"]) == charts.sweep_curves([REPORT, REPORT], "slack") == ""


@pytest.mark.parametrize(("setting", "values"), [("pool_size", [6, 24]), ("slack", [0, 3]), ("temperature", [0, 0.7])])
def test_a_sweep_joins_only_complete_runs_that_differ_in_nothing_else(setting, values):
    runs = [variant(agent=agent, **{setting: value}) for agent in "xy" for value in reversed(values)]
    runs += [variant(agent="x", seed=1, **{setting: 40}), replace(variant(agent="x", **{setting: 48}), complete=False)]
    found = [(label, [value for value, _ in series]) for label, series in sweep_series(runs, setting)]
    assert found == [("x", values), ("y", values)]
    lines = elements(charts.sweep_curves(runs, setting), "polyline")
    assert len({line.get("stroke-dasharray") for line in lines}) == 2
    page = render_runs(runs, "html")
    assert re.findall(r'<section id="(pool_size|slack|temperature)"', page) == [setting]


def test_the_default_pool_takes_its_place_in_a_sweep():
    [(_, series)] = sweep_series([variant(pool_size=12), REPORT], "pool_size")
    assert [value for value, _ in series] == [6, 12]


def test_bodies_link_to_sessions_and_runs_for_a_dashboard():
    comparison = compare(run_facts(), played(), run_facts(), played(reach=0.1))
    link, body = '/to/{}?a&"'.format, html.macros().body
    assert f'href="/to/{REPORT.worst_episodes[0].session_id}?a&amp;&#34;"' in body(
        report_document(REPORT), session_url=link
    )
    assert f'href="/to/{REPORT.run_id}?' in body(runs_document([REPORT]), run_url=link)
    assert f'href="/to/{comparison.better[0].b.session_id}?' in body(comparison_document(comparison), session_url=link)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1e6).map(lambda value: round(value, 6)), min_size=1, max_size=5))
def test_an_axis_holds_its_values_with_few_ticks(values):
    axis = Axis.over([0, *values], 0, 100)
    assert 2 <= len(axis.ticks) <= 7
    assert all(-0.01 <= axis(value) <= 100.01 for value in values)
