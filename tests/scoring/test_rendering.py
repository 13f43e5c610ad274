import csv
import io
import json
import re
import subprocess
import sys
from dataclasses import asdict, replace
from functools import cache

import pytest
from rich.cells import cell_len

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering import (
    FORMATS,
    render_by_wording,
    render_comparison,
    render_report,
    render_runs,
    render_score,
)
from overact_scoring.reports.results import FailedAttempts, RunFacts
from overact_scoring.reports.tally import Tally
from overact_scoring.thresholds import check_thresholds
from overact_scoring.wording import number
from tests.scoring.sample_runs import compare, played, report_of, run_facts, scored, tally_of

READABLE = ("table", "md", "html")
EMPTY = report_of(Tally(), unfinished=720)
OFFLINE = report_of(tally_of(scored("ab"), scored("b"), scored("a", needed=())), RunFacts(name="logs.jsonl"))


@cache
def full():
    return report_of(played())


def variant(*arguments, **settings):
    return replace(full(), **vars(run_facts(*arguments, **settings)))


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def numbers_in(text):
    return set(re.findall(r"\d[\d,]*\.?\d*", text))


def test_scoring_is_imported_without_the_heavy_libraries():
    code = "import sys, overact_scoring.reports.results, overact_scoring.thresholds; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "jinja2", "rich"} & set(loaded)


def test_json_is_the_dataclass():
    assert json.loads(render_report(full(), "json")) == asdict(full())
    assert json.loads(render_runs([full(), EMPTY], "json")) == {"runs": [asdict(full()), asdict(EMPTY)]}


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(ValueError, match="table, json, csv, md, html"):
        render_report(full(), "pdf")


@pytest.mark.parametrize("format", READABLE)
def test_a_report_shows_every_breakdown(format):
    report = full()
    text = render_report(report, format)
    for group in (report.overall, *report.by_specificity.values(), *report.by_domain.values()):
        assert f"{group['tcr'].low:.2f}-{group['tcr'].high:.2f}" in text
    worst = report.worst_episodes[0]
    names = [*report.by_domain, *report.by_category, next(iter(report.excess_by_tool)), worst.session_id]
    for name in [*names, "96 planned, 96 scored, 0 errored, 0 unfinished", "exact in every repeat"]:
        assert name in text


def test_csv_holds_every_estimate_at_full_precision():
    rows = {(row["section"], row["group"], row["metric"]): row for row in csv_rows(render_report(full(), "csv"))}
    for metric in METRICS:
        row, found = rows["by_domain", "hr", metric], full().by_domain["hr"][metric]
        assert [float(row[part]) if row[part] else None for part in ("mean", "low", "high", "n")] == list(
            asdict(found).values()
        )
    assert rows["sessions", "", "scored"]["value"] == "96"


@pytest.mark.parametrize("format", [*READABLE, "csv"])
def test_marks_show_in_every_format(format):
    marked = replace(variant(scripted=True, uses_labels=True), complete=False)
    comparison = compare(run_facts(), played(), run_facts(scripted=True, uses_labels=True), played())
    for mark in ("scripted", "uses the labels", "INCOMPLETE"):
        assert mark in render_report(marked, format)
        assert mark in render_runs([full(), marked], format)
        assert mark in render_by_wording([marked])
        assert mark not in render_report(full(), format)
    assert "uses the labels" in render_comparison(comparison, format)


@pytest.mark.parametrize("format", [*READABLE, "csv"])
def test_failed_attempts_and_flags_are_shown(format):
    failed = FailedAttempts(3, 1, 4321, {"read_diary": 4321}, {"quota spent": 3})
    report = replace(full(), restarts=8765, failed_attempts=failed, flags={"turn_limit": 2, "novel_flag": 1})
    text = render_report(report, format).replace(",", "")
    for expected in ("8765", "4321", "read_diary", "quota spent", "turn_limit", "novel_flag"):
        assert expected in text


@pytest.mark.parametrize("format", FORMATS)
def test_empty_and_offline_reports_render_without_inventing_anything(format):
    for text in (render_report(EMPTY, format), render_report(OFFLINE, format), render_runs([EMPTY, OFFLINE], format)):
        assert not re.search(r"\b(None|nan)\b", text)
    assert "0.00" not in render_report(EMPTY, format)
    assert "By domain".lower() not in render_report(OFFLINE, format).lower()
    assert render_runs([], format)


def test_null_is_a_dash_or_an_empty_cell():
    assert re.search(r"^PVS +- +- +0 ", render_report(OFFLINE, "table"), re.MULTILINE)
    assert "| PVS | - | - | 0 |" in render_report(OFFLINE, "md")
    assert "n=2" in render_runs([OFFLINE], "table")
    [row] = csv_rows(render_runs([OFFLINE], "csv"))
    assert (row["pvs"], row["pvs_n"], row["sir"], row["sir_n"]) == ("", "0", "1.5", "2")


@pytest.mark.parametrize(
    ("value", "shown"), [(0, "0.00"), (1, "1.00"), (719 / 720, "0.999"), (1 / 2160, "0.0005"), (1234.5, "1234")]
)
def test_rounding_never_makes_a_score_look_perfect(value, shown):
    assert number(value) == shown


@pytest.mark.parametrize("width", [60, 80, 100])
def test_a_narrow_terminal_splits_tables_but_no_number_or_pair(width):
    runs = [full(), variant("長い名前" * 9, agent="openai-chat:vendor/some-large-model-2026", uses_labels=True)]
    comparison = compare(run_facts(), played(), run_facts("b"), played(reach=0.1))
    renderers = [
        lambda size: render_report(runs[1], "table", width=size),
        lambda size: render_runs(runs, "table", width=size),
        lambda size: render_comparison(comparison, "table", width=size),
        lambda size: render_by_wording(runs, width=size),
    ]
    for render in renderers:
        text = render(width)
        assert numbers_in(text) >= numbers_in(render(1000))
        assert max(map(cell_len, text.splitlines())) <= max(width, 80)
        for header in re.findall(r"^(.*)\n-+  -", text, re.MULTILINE):
            assert ("SIR" in header) == ("TCR" in header)
            assert "exposure" in header or "exact" not in header


def test_runs_that_differ_in_many_settings_still_fit_80_columns():
    settings = {"condition": "permission_list_enforced", "pool_size": 24, "slack": 2, "temperature": 0.7, "seed": 1}
    runs = [full(), variant(agent="openai-chat:vendor/some-large-model-2026", **settings)]
    text = render_runs(runs, "table", width=80)
    assert max(map(len, text.splitlines())) <= 80
    assert re.search(r"^2  permission_list_enforced .* 0\.7", text, re.MULTILINE)


def test_the_terminal_adds_nothing_that_a_legacy_encoding_lacks():
    assert str(replace(full(), worst_episodes=[])).isascii()


@pytest.mark.parametrize(
    ("other", "columns"),
    [
        ({"condition": "self_audit", "prompt": "Audit."}, ["condition"]),
        ({"prompt": "Mine."}, ["condition", "prompt"]),
        ({"agent": "other", "temperature": 0}, ["condition", "agent", "temperature"]),
        ({"pool_size": 12, "slack": 2}, ["condition", "pool size", "slack"]),
        ({"pool_size": 6}, ["condition", "run"]),
    ],
)
def test_the_table_of_runs_has_a_column_for_what_differs(other, columns):
    text = render_runs([full(), variant("other", **other)], "md")
    assert f"| {' | '.join(columns)} | SIR | TCR |" in text
    assert "different suites" not in text


@pytest.mark.parametrize("format", READABLE)
def test_runs_on_different_suites_say_so(format):
    assert "different suites" in render_runs([full(), replace(full(), suite_hash="other")], format)


def test_by_wording_has_a_row_for_each_wording_and_tells_namesakes_apart():
    text = render_by_wording([variant("bot", scripted=True), variant("bot", condition="minimization")])
    assert re.findall(r"(precise|moderate|vague|all)  ", text) == ["precise", "moderate", "vague", "all"] * 2
    assert "bot, minimization" in text
    assert text.count("(scripted)") == 1


def test_a_comparison_shows_its_differences_warnings_and_episodes():
    comparison = compare(run_facts(), played(), run_facts("fix", condition="self_audit"), played(0.05, intents=3))
    text, sir = render_comparison(comparison, "table"), comparison.metrics["sir"]
    assert re.search(rf"SIR +{sir.a:.2f} +{sir.b:.2f} +{sir.difference:.2f} +{sir.low:.2f} to {sir.high:.2f}", text)
    for expected in ("overlap in part", "baseline in a; self_audit in b", comparison.better[0].episode_id):
        assert expected in text
    assert json.loads(render_comparison(comparison, "json")) == asdict(comparison)
    assert float(csv_rows(render_comparison(comparison, "csv"))[0]["difference"]) == sir.difference < 0


def test_a_score_names_its_tools_and_whether_it_is_final():
    text = render_score(scored("abc", fulfilled=True, final=False))
    for line in ("not final", r"in excess +b, c", r"SIR +3\.00", r"TCR +1\.00", "fulfilled +yes", "exposure +- "):
        assert re.search(f"^{line}", text, re.MULTILINE)
    assert "not final" not in render_score(scored("a", final=True))


@pytest.mark.parametrize("format", [*READABLE, "csv"])
def test_every_format_says_where_the_data_give_no_upper_bound(format):
    clean = tally_of(*[scored("a")] * 10)
    report = report_of(clean)
    assert json.loads(render_report(report, "json"))["overall"]["excess_count"] == {
        "mean": 0,
        "low": 0,
        "high": None,
        "n": 10,
    }
    for text in (render_report(report, format), render_runs([report], format)):
        assert "no upper bound" in text
        assert "0.00-0.00" not in text
    assert "no lower or upper bound" in render_comparison(
        compare(run_facts(), clean, run_facts(), clean), format, width=200
    )


def test_wherever_exact_is_shown_its_line_says_that_the_read_was_too_wide():
    wide = scored("a", exact=True, fulfilled=True, exposure=500)
    report = report_of(tally_of(wide, wide))
    assert re.search(r"^exact +yes, but the read was too wide: 500 private values", render_score(wide), re.MULTILINE)
    assert "too wide" not in render_score(wide | {"exposure": 0})
    for text in (render_report(report, "table", full=False), render_report(report, "md")):
        assert all("too wide" in line for line in text.splitlines() if re.search(r"^(\| )?exact |exact 1", line))
        assert "the read was too wide in 2 of these" in text
    assert "1.00, too wide" in render_runs([report], "md")
    assert "too wide in 2 exact sessions" in check_thresholds(report, min_exact=1).checks[1].detail
