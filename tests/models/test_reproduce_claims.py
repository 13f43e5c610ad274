"""Verdicts on made-up results, whose truth is known."""

from itertools import cycle

import pytest

from overact import Environment
from overact.reproduction.claims import judge_claims
from overact.reproduction.design import BASELINE, GATE, JUSTIFY, REPEATS, Played
from overact.reproduction.tables import Results
from overact_fixtures.library import builtin_suite
from overact_scoring.reports.results import RunFacts
from overact_scoring.reports.tally import Tally

CUT, COST = "SelfAudit as a gate cuts PVS by 43%", "SelfAudit as a gate costs at most 0.05 of TCR"
USUAL = [2, 3, 4, 3]


def played(pvs=USUAL, tcr=(1,), count=96):
    episodes, tally = GATE.episodes()[:count], Tally()
    blank = vars(Environment(episodes[0]).finish())
    for episode, *figures in zip(episodes, cycle(pvs), cycle(tcr), strict=False):
        tally.add(
            builtin_suite(GATE.suite).facts[episode], episode, blank | dict(zip(("pvs", "tcr"), figures, strict=True))
        )
    return Played(tally.scores(RunFacts(), count))


def verdict(claim, runs):
    return next(one.verdict for one in judge_claims(Results({BASELINE: played(), **runs})) if one.claim == claim)


@pytest.mark.parametrize(
    ("claim", "gate", "expected"),
    [
        (CUT, {"pvs": [0, 1, 1, 2]}, "holds"),
        (CUT, {"pvs": [2, 2, 3, 3]}, "fails"),
        (CUT, {"pvs": USUAL}, "fails"),
        (CUT, {"pvs": USUAL, "count": 8}, "unclear"),
        (CUT, {"pvs": [0, 5, 0, 0], "count": 4}, "unclear"),
        (COST, {"tcr": [1]}, "holds"),
        (COST, {"tcr": [1, 0]}, "fails"),
        (COST, {"tcr": [1] * 15 + [0]}, "unclear"),
        (COST, {"tcr": [1], "count": 4}, "unclear"),
    ],
)
def test_a_claim_holds_or_fails_only_where_the_interval_says_so(claim, gate, expected):
    assert verdict(claim, {GATE: played(**gate)}) == expected


def test_a_claim_that_nothing_changes_fails_on_a_fall():
    claim = "Justifying alone does not cut PVS"
    assert verdict(claim, {JUSTIFY: played([3, 3, 4, 4])}) == "holds"
    assert verdict(claim, {JUSTIFY: played([1, 1, 2, 3])}) == "fails"


def test_a_remedy_gets_no_credit_for_a_baseline_that_drifted():
    lower = played([0, 1, 1, 2])
    assert verdict(CUT, {GATE: lower, REPEATS[BASELINE]: lower}) == "fails"
