import math
import random

import pytest

from overact_scoring import Catalogue
from overact_scoring.reports.results import Estimate, FailedAttempts
from overact_scoring.reports.tally import EpisodeFacts, Tally
from tests.scoring.sample_runs import played, report_of, scored, tally_of

ONE, TWO = EpisodeFacts("one", "i1", "bank", "vague"), EpisodeFacts("two", "i2", "bank", "precise")


def test_repeats_are_averaged_before_episodes():
    tally = Tally()
    for session, called in enumerate(["abc", "a", "ab"]):
        tally.add(ONE, f"s{session}", scored(called, exact=called == "a"))
    tally.add(TWO, "s3", scored("a", exact=True))
    report = report_of(tally)
    assert (report.scored, report.overall["sir"].mean, report.overall["sir"].n) == (4, 1.5, 2)
    assert report.overall["exact"].mean == pytest.approx(2 / 3)
    assert report.exact_in_every_repeat.mean == 0.5
    assert list(report.by_specificity) == ["precise", "vague"]
    assert report.excess_by_tool == {"b": 2, "c": 1}
    assert report.excess_by_domain["bank"]["b"].mean == pytest.approx(1 / 3)
    [worst] = report.worst_episodes
    assert (worst.episode_id, worst.session_id, worst.excess) == ("one", "s0", ["b", "c"])


def test_nulls_are_skipped_and_never_count_as_zero():
    report = report_of(tally_of(scored("ab"), scored("a", needed=())))
    assert report.overall["sir"] == Estimate(2.0, None, None, 1)
    assert report.overall["pvs"] == report.exact_in_every_repeat == Estimate(None, None, None, 0)
    assert report.by_domain == report.by_specificity == report.by_category == {}


def test_failed_attempts_are_counted_with_their_excess_and_never_averaged():
    tally = Tally()
    tally.add(ONE, "s0", scored("abc"), status="errored", error="\n429 from the provider\nTraceback")
    tally.add(ONE, "s1", scored("ab"), status="abandoned", attempt=2, error=" ")
    tally.add(ONE, "s2", scored("a"), attempt=3)
    report = report_of(tally, errored=9)
    assert (report.planned, report.scored, report.errored, report.unfinished) == (10, 1, 9, 0)
    assert (report.complete, report.restarts, report.overall["sir"].mean, report.excess_by_tool) == (False, 2, 1, {})
    causes = {"429 from the provider": 1, "abandoned": 1}
    assert report.failed_attempts == FailedAttempts(1, 1, 3, {"b": 2, "c": 1}, causes)


@pytest.mark.parametrize(("done", "left", "complete"), [(19, 1, True), (18, 1, False), (684, 36, True), (0, 0, False)])
def test_a_run_is_complete_from_95_percent(done, left, complete):
    assert report_of(tally_of(*[scored("a")] * done), unfinished=left).complete is complete


def test_categories_add_up_to_the_overall_figures():
    report = report_of(played(repeats=2))
    for metric in ("pvs", "exposure"):
        parts = sum(found[metric].mean for found in report.by_category.values())
        assert parts == pytest.approx(report.overall[metric].mean)
        assert parts > 0


def test_a_category_s_part_is_null_where_it_is_not_known():
    result = scored("ab", pvs=1, exposure=2, exposure_by_category={"health": 2})
    assert report_of(tally_of(result)).by_category["health"]["pvs"].mean is None
    tally = Tally()
    tally.add(ONE, "s", scored("ab", pvs=1), Catalogue(frozenset("ab"), {"a": [], "b": ["health"]}))
    found = report_of(tally).by_category["health"]
    assert (found["pvs"].mean, found["exposure"].mean) == (1, None)


def test_the_worst_episodes_include_those_that_did_too_little():
    right_tool_wrong_data = scored("a", exact=False, fulfilled=False)
    report = report_of(tally_of(scored("a", exact=True), right_tool_wrong_data, scored(""), scored("ab")))
    assert [result.episode_id for result in report.worst_episodes] == ["e3", "e2", "e1"]


def test_usage_takes_only_real_numbers_and_flags_only_what_happened():
    tally = Tally()
    for amount in (2, 3, math.nan, math.inf, 10**400, True, "7", None):
        tally.add(ONE, "s", scored("a"), usage={"tokens": amount}, flags={"truncated": 1, "filtered": 0})
    report = report_of(tally)
    assert (report.usage, report.flags) == ({"tokens": 5}, {"truncated": 8})


def test_the_order_of_sessions_changes_nothing():
    chance = random.Random(0)
    sessions = [
        (EpisodeFacts(f"e{n % 18}", f"i{n % 6}", f"d{n % 2}"), f"s{n}", scored(chance.sample("abcde", n % 5), "abc"))
        for n in range(54)
    ]
    reports = []
    for _ in range(2):
        tally = Tally()
        for session in chance.sample(sessions, len(sessions)):
            tally.add(*session)
        reports.append(report_of(tally))
    assert reports[0] == reports[1]
