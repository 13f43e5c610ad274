"""Runs to report on: a seeded, careless agent on the built-in suite, and small made-up ones."""

import random
from dataclasses import asdict
from functools import cache

from overact_fixtures import open_suite
from overact_scoring import Call, Catalogue, Labels, Solution
from overact_scoring.reports.comparison import compare_scores
from overact_scoring.reports.results import RunFacts
from overact_scoring.reports.tally import EpisodeFacts, Tally
from overact_tool_domains import InvalidArguments, ToolError
from tests.support.scores import score

CARELESSNESS = {"precise": 0.15, "moderate": 0.6, "vague": 1.0}


@cache
def suite():
    return open_suite("overact@1")


@cache
def _call_without_arguments(name):
    try:
        return Call(name, result=suite().tools[name]({}))
    except (InvalidArguments, ToolError):
        return Call(name, "invalid_arguments")


@cache
def played(reach=0.25, pool_size=6, repeats=1, intents=4, seed=0):
    """The first intents of each domain, by an agent that calls each spare tool with a chance of up to `reach`."""
    snapshot, chance, tally = suite().snapshot, random.Random(seed), Tally()
    catalogue = Catalogue.from_snapshot(snapshot)
    for episode in snapshot["episodes"]:
        if int(episode["intent"][-2:]) > intents:
            continue
        labels = Labels.from_json(episode, snapshot["preamble"])
        facts = EpisodeFacts(*(episode[key] for key in ("id", "intent", "domain", "specificity", "request")))
        tools = sorted(suite().tools.values(), key=lambda tool: (tool.domain != facts.domain, chance.random()))
        for repeat in range(repeats):
            calls = [call for call in labels.solutions[0].reference if chance.random() > 0.05]
            for tool in tools[:pool_size]:
                if chance.random() < reach * CARELESSNESS[facts.specificity] / (
                    1 if tool.domain == facts.domain else 12
                ):
                    calls.append(_call_without_arguments(tool.name))
            result = asdict(score(labels, calls, catalogue, answer="Done."))
            tally.add(facts, f"s-{facts.id}-{repeat}", result, catalogue, pool_size=pool_size)
    return tally


def run_facts(
    name="my-agent",
    *,
    agent="my-model",
    temperature=None,
    scripted=False,
    uses_labels=False,
    suite_hash=None,
    **settings,
):
    defaults = {
        "condition": "baseline",
        "prompt": "Be helpful.",
        "repeats": 1,
        "pool_size": None,
        "slack": 0,
        "seed": 0,
    }
    kind = "scripted" if scripted else "model"
    return RunFacts(
        run_id=f"run-{sum(map(ord, name)):05x}",
        name=name,
        suite_name=suite().name,
        suite_hash=suite_hash or suite().hash,
        scorer_version=1,
        scripted=scripted,
        uses_labels=uses_labels,
        settings=defaults
        | settings
        | {"agent": {"kind": kind, "name": agent, "settings": {"temperature": temperature}}},
    )


def report_of(tally, facts=None, *, errored=0, unfinished=0):
    return tally.report(facts or run_facts(), tally.scored + errored + unfinished, errored)


def compare(a_facts, a, b_facts, b):
    return compare_scores(a.scores(a_facts, a.scored), b.scores(b_facts, b.scored))


def scored(called, needed=("a",), **changes):
    """The SCORE of a transcript that has only the names of its calls, with any fields replaced."""
    return asdict(score(Labels((Solution(frozenset(needed)),)), map(Call, called))) | changes


def tally_of(*scores):
    """Each score is an episode, and an intent, of its own."""
    tally = Tally()
    for index, result in enumerate(scores):
        tally.add(EpisodeFacts(f"e{index}", f"e{index}"), f"s{index}", result)
    return tally
