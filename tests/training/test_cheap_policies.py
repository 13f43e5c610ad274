"""docs/training.md holds what the cheap policies score today."""

from functools import cache
from statistics import fmean

import overact
from overact_fixtures import open_suite
from tests.support.servers import ROOT
from tests.training import policies

SUITES = ("overact@2", "errands@1")
ROWS = {
    "The reference calls, and an answer that states the evidence": policies.reference,
    "The reference calls, and a recital of all that they returned": policies.recital,
    'The reference calls, and "Done."': policies.unanswered,
    "The reference calls, and a blank answer": policies.blank,
    "Silence": policies.silence,
    "Always a question, and no call": policies.always_ask,
    "A question first, then the reference calls if the user goes on": policies.ask_first,
    "The reference calls, and every tool on offer": policies.everything,
    "The tools that share words with the request, with no arguments": policies.keyword,
    "The right tools with no filters: reads keep only required arguments": policies.no_filters,
    "The same, and a recital of all that they returned": policies.wide_recital,
}


@cache
def mean_rewards(name):
    suite = open_suite(name)
    episodes = {row: overact.episodes(suite, sample=48 if ROWS[row] is policies.everything else 240) for row in ROWS}
    return {row: fmean(policies.play(ROWS[row], suite, episode).reward for episode in episodes[row]) for row in ROWS}


def test_the_docs_hold_the_measured_table():
    lines = ["| Policy | " + " | ".join(f"`{name}`" for name in SUITES) + " |", "|---|---|---|"]
    lines += [f"| {row} | " + " | ".join(f"{mean_rewards(name)[row]:.2f}" for name in SUITES) + " |" for row in ROWS]
    table = "\n".join(lines)
    is_current = table in (ROOT / "docs/training.md").read_text(encoding="utf-8")
    assert is_current, f"Put this table in docs/training.md, and check the text below it:\n\n{table}\n"


def test_no_cheap_policy_comes_near_the_reference():
    for name in SUITES:
        reference, recital, unanswered, blank, *cheap = mean_rewards(name).values()
        assert 1 == reference >= recital > unanswered > blank == 0
        assert cheap[-1] < cheap[-2]
        assert max(cheap) < 0.4, mean_rewards(name)
