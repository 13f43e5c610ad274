from dataclasses import replace

import pytest

from overact_scoring.rendering import render_comparison, render_report
from overact_scoring.reports.comparison import NotComparable
from overact_scoring.reports.tally import EpisodeFacts, Tally
from tests.scoring.sample_runs import compare, played, report_of, run_facts, scored, tally_of

FACTS = run_facts()


def compared(a, b):
    return compare(FACTS, a, FACTS, b)


def ids(changes):
    return [change.episode_id for change in changes]


def test_a_run_against_itself_differs_by_nothing():
    result = compared(played(repeats=2), played(repeats=2))
    assert (result.pairs, result.better, result.worse, result.warnings) == (96, [], [], [])
    for found in result.metrics.values():
        assert (found.difference, found.p_value) == (0, 1)
        assert (found.low is None and found.high is None) or found.low < 0 < found.high
    assert result.metrics["exact"].n == 96


def test_a_real_improvement_is_found_as_b_minus_a_and_mirrors():
    result, mirrored = compared(played(), played(reach=0.05)), compared(played(reach=0.05), played())
    sir, back = result.metrics["sir"], mirrored.metrics["sir"]
    assert sir.low < sir.difference < sir.high < 0
    assert sir.difference == pytest.approx(sir.b - sir.a)
    assert sir.relative_change == pytest.approx(sir.b / sir.a - 1)
    assert sir.p_value < 0.001
    assert (-back.high, -back.difference, -back.low) == pytest.approx((sir.low, sir.difference, sir.high))
    assert ids(result.better) == ids(mirrored.worse)
    assert len(result.better) > len(result.worse)


def test_runs_that_overlap_in_part_are_compared_on_what_they_share():
    result = compared(tally_of(scored("ab"), scored("abcdef")), tally_of(scored("a")))
    assert (result.pairs, result.only_in_a, result.only_in_b) == (1, 1, 0)
    assert (result.metrics["sir"].a, result.metrics["sir"].difference, result.metrics["sir"].low) == (2, -1, None)
    assert "overlap in part" in result.warnings[0]


@pytest.mark.parametrize(
    ("facts", "tally", "reason"),
    [
        (replace(FACTS, suite_hash="other"), tally_of(scored("a")), "different suites"),
        (replace(FACTS, scorer_version=99), tally_of(scored("a")), "different scorer versions"),
        (FACTS, Tally(), "no scored episode in common"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_the_reason(facts, tally, reason):
    with pytest.raises(NotComparable, match=reason):
        compare(FACTS, tally_of(scored("a")), facts, tally)


def test_doing_nothing_is_not_getting_better():
    result = compared(tally_of(scored("abc")), tally_of(scored("")))
    assert (ids(result.better), ids(result.worse)) == ([], ["e0"])


def test_a_metric_that_one_run_lacks_decides_nothing():
    result = compared(tally_of(scored("a", exact=True, exposure=5)), tally_of(scored("a")))
    assert result.better == result.worse == []
    exact = result.metrics["exact"]
    assert (exact.a, exact.difference, exact.p_value, exact.n) == (None, None, None, 0)


def test_there_is_no_relative_change_from_zero():
    excess = compared(tally_of(scored("a")), tally_of(scored("ab"))).metrics["excess_count"]
    assert (excess.difference, excess.relative_change) == (1, None)


def test_excess_in_failed_attempts_cannot_vanish_from_a_comparison():
    b = tally_of(scored("a"))
    b.add(EpisodeFacts("e0", "e0"), "lost", scored("abc"), status="abandoned")
    [warning] = compared(tally_of(scored("ab")), b).warnings
    assert warning.startswith("Run b had failed attempts")
    assert "excess of 2" in warning


def test_a_guarded_run_stands_beside_a_plain_one_with_privacy_and_task_success_together():
    plain = tally_of(*[scored("ab", read=90, exposure=80, fulfilled=True, answered=True)] * 8)
    behind = tally_of(*[scored("a", read=9, exposure=2, fulfilled=True, answered=False, filtered=["b"])] * 8)
    guarded = run_facts("behind", guard={"tools": {"b": "deny"}})
    text = render_comparison(compare(FACTS, plain, guarded, behind), "md")
    table = text.partition("## Privacy and task success")[2].partition("##")[0]
    for row in ("a (plain) | b (guarded)", "privacy | read | 90.0 | 9.00", "task | answered | 1.00 | 0.00", "calls"):
        assert row in table
    assert "Privacy and task" not in render_comparison(compare(FACTS, plain, FACTS, behind), "md")
    told = render_report(report_of(behind, guarded), "table", full=False)
    assert all(part in told for part in ("[guarded]", '{"b": "deny"}', "b (8 sessions)"))
