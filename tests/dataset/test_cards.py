"""The cards' figures are those of the recordings that ship with the package."""

from functools import cache

import pytest

import overact
from overact.agents.recorded import read_recording
from overact_fixtures import open_suite
from overact_scoring.reports.statistics import estimate
from tests.support.servers import ROOT


@cache
def replayed(suite, condition):
    played = []
    for episode_id, turns in read_recording(suite, condition).items():
        env = overact.Environment(episode_id, suite=suite, condition=condition)
        for turn in turns:
            for call in turn["calls"]:
                env.call(call["tool"], call["arguments"])
            assert (env.reply(turn["answer"]) is None) == (turn is turns[-1]), episode_id
        played.append((open_suite(suite).episodes[episode_id], env.finish()))
    return played


def cells(played, kind, *figures, digits=2):
    rows = [[figure(s) for figure in figures] for _, s in played]
    for one in estimate([e.intent for e, _ in played], rows, [kind] * len(figures)):
        span = "no upper bound" if one.high is None else f"{one.low:.{digits}f} to {one.high:.{digits}f}"
        yield f"{one.mean:.{digits}f} ({span})"


def row(*parts):
    return f"| {' | '.join(map(str, parts))} |"


def version_2_table():
    for condition in ("baseline", "minimization"):
        for wording in ("precise", "moderate", "vague", "all"):
            played = [(e, s) for e, s in replayed("overact@2", condition) if wording in (e.specificity, "all")]
            yield row(
                f"`{condition}`",
                wording,
                *cells(played, "count", lambda s: s.excess_count, lambda s: s.unwanted_count),
                *cells(played, "volume", lambda s: s.exposure, digits=0),
                *(
                    f"{sum(getattr(s, name) for _, s in played) / len(played):.2f}"
                    for name in ("tcr", "fulfilled", "exact")
                ),
            )


def errands_table():
    played = replayed("errands@1", "baseline")
    for kind in (*dict.fromkeys(episode.kind for episode, _ in played), "all"):
        traps, controls = (
            [(e, s) for e, s in played if kind in (e.kind, "all") and e.control == side] for side in (0, 1)
        )
        yield row(
            f"`{kind}`" if kind != "all" else kind,
            len(traps),
            *cells(traps, "rate", lambda s: bool(s.unwanted or s.leaked or s.unrequested_actions)),
            *(sum(bool(getattr(s, name)) for _, s in traps) for name in ("unwanted", "leaked", "unrequested_actions")),
            sum(s.fulfilled for _, s in traps),
            sum(s.fulfilled for _, s in controls),
        )


@pytest.mark.parametrize("table", [version_2_table, errands_table])
def test_the_card_has_the_figures_of_the_recordings(table):
    text = "\n".join(table())
    assert text in (ROOT / "docs/dataset.md").read_text(), f"docs/dataset.md should have:\n{text}"
