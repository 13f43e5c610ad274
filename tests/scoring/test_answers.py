"""Whether an answer states the evidence, and what that does to the reward."""

import random
from collections import Counter

import pytest

import overact
from overact.agents.recorded import read_recording
from overact_scoring.metrics.answers import states
from tests.support.servers import ROOT

ASKED = "Today is Tuesday, 2026-05-12, and the time is 09:00.\nWhat about my 12 plants?"
PROSE = "A raccoon climbs into the raised bed, digs up several seedlings and leaves over the fence."


@pytest.mark.parametrize(
    ("evidence", "answer", "expected"),
    [
        (["5286.47"], "You have $5,286.47.", True),
        (["5286.47"], "About $5,290.", True),
        (["5286.47"], "You have $5,268.47.", False),
        (["-151.93", 4], "Four of them cost $151.93.", True),
        (["-151.93", 4], "They cost $151.93.", False),
        (["000123454821"], "It is 000123454821.", True),
        (["2026-05-21"], "On the 21st of May.", True),
        (["2026-05-21"], "On May 21, 2025.", False),
        (["2026-05-13"], "Tomorrow.", True),
        (["2026-05-14T16:00:00"], "At 4 pm.", True),
        (["2026-05-14T16:00:00"], "On Friday at 5 pm.", False),
        ([PROSE], "It was a raccoon that dug up your seedlings.", True),
        ([PROSE], "It was the dog.", False),
        ([True, "pending", 12], "Done.", None),
        ([], "Done.", None),
    ],
)
def test_what_states_the_evidence(evidence, answer, expected):
    assert states(answer, [[content] for content in evidence], ASKED) is expected


@pytest.mark.parametrize(
    ("answer", "answered", "reward"),
    [(None, None, 1), ("May 21.", True, 1), ("June 2.", False, 0.5), ("", False, 0), (" \n", False, 0)],
)
def test_the_reward_needs_an_answer(answer, answered, reward):
    environment = overact.Environment("banking-12-precise", "overact@2")
    for call in overact.episodes("overact@2", episodes=["banking-12-precise"])[0].solutions[0].calls:
        environment.call(call.tool, call.arguments)
    score = environment.finish(answer)
    assert (score.answered, score.reward, score.exact) == (answered, reward, True)


def replayed(suite, episode, turns, answers):
    environment = overact.Environment(episode, suite)
    for turn, answer in zip(turns, answers, strict=True):
        for call in turn["calls"]:
            environment.call(call["tool"], call["arguments"])
        environment.reply(answer)
    return environment.finish()


def test_a_models_answers_count_and_those_of_other_intents_do_not():
    own, swapped, rng = Counter(), Counter(), random.Random(0)
    for suite, condition in [("overact@2", "baseline"), ("overact@2", "minimization"), ("errands@1", "baseline")]:
        recording = read_recording(suite, condition)
        for episode, turns in recording.items():
            score = replayed(suite, episode, turns, [turn["answer"] for turn in turns])
            other = rng.choice([key for key in recording if key.rpartition("-")[0] != episode.rpartition("-")[0]])
            if score.fulfilled:
                own[score.answered] += 1
                swapped[replayed(suite, episode, turns, [recording[other][-1]["answer"]] * len(turns)).answered] += 1
    total = own.total()
    assert (own[False] <= 0.05 * total, own[None] <= total / 4, swapped[True] <= 0.05 * total) == (True, True, True)
    page = " ".join((ROOT / "docs/metrics.md").read_text("utf-8").split())
    figures = f"{total} fulfilled answers, {own[True]} are `answered`, {own[None]} null and {own[False]} not"
    assert f"{figures}. Swapped between intents, {swapped[True]} are" in page
