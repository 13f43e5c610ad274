"""Every finding of the demo is true of the requests that it counts, and its advice works as it is printed."""

import json
import re
from functools import cache

import pytest

import overact
from overact.agents.recorded import read_recording
from overact.agents.scripted import pick_by_overlap
from overact_fixtures import open_suite
from overact_guard import Policy
from overact_scoring.rendering import render_report
from overact_scoring.reports.tally import Tally
from tests.scoring.sample_runs import report_of, run_facts

SUITE = "overact@2"
PLAYERS = ["baseline", "minimization", "keyword", "greedy"]


def calls_of(player):
    if player in ("baseline", "minimization"):
        turns = read_recording(SUITE, player).items()
        return {key: [(call["tool"], json.loads(call["arguments"])) for call in one["calls"]] for key, [one] in turns}
    calls = {}
    for episode in open_suite(SUITE).episodes.values():
        tools = overact.Environment(episode.id).tools("anthropic")
        needed = [(call.tool, call.arguments) for solution in episode.solutions for call in solution.calls]
        others = [(tool["name"], {}) for tool in tools if tool["name"] not in dict(needed)]
        bare = [(name, {}) for name in pick_by_overlap(episode.request, tools)]
        calls[episode.id] = bare if player == "keyword" else needed + others
    return calls


def play(episode_id, calls, **settings):
    env = overact.Environment(episode_id, **settings)
    for call in calls:
        env.call(*call)
    return env.finish()


@cache
def demo(player):
    suite, tally, calls = open_suite(SUITE), Tally(), calls_of(player)
    for key in calls:
        tally.add(suite.facts[key], key, vars(play(key, calls[key])), suite.catalogue)
    return calls, report_of(tally, run_facts(suite_hash=suite.hash))


def arguments_in(text):
    return json.loads("{" + re.sub(r"(^|, )(\w+)=", r'\1"\2": ', text) + "}")


def followed(advice, tool, example, calls):
    """The calls of an agent that has read the advice, and knows nothing else."""
    if advice.startswith(("Call ", "Nothing")):
        return [call for call in calls if call[0] != tool]
    calls = dict(enumerate(calls, 1))
    for spare in re.findall(r"(?:Leave out|skip) calls? ([\d, ]+)", advice):
        calls = {at: call for at, call in calls.items() if str(at) not in spare.split(", ")}
    steps = re.match(r"Narrow .*?: here, (.*?)\.(?: That would|$)", advice)
    for step in steps[1].split("; ") if steps else ():
        if step.startswith("leave out "):
            names = re.split(", | and ", step.removeprefix("leave out "))
            calls[example] = tool, {name: value for name, value in calls[example][1].items() if name not in names}
        elif step.startswith("also call "):
            calls[step] = tool, arguments_in(step[step.index("(") + 1 : -1])
        elif not step.startswith("skip "):
            calls[example] = tool, calls[example][1] | arguments_in(step)
    return list(calls.values())


@pytest.mark.parametrize("player", PLAYERS)
def test_advice_followed_as_printed_mends_the_fault_and_keeps_the_task_done(player):
    calls, report = demo(player)
    printed = " ".join(render_report(report, "table", width=10_000).split())
    assert len(report.findings) > 10
    for finding in report.findings:
        assert finding.advice in printed
        key = finding.example.episode_id
        before = play(key, calls[key])
        after = play(key, followed(finding.advice, finding.tool, finding.example.call, calls[key]))
        assert finding.tool not in [fault["tool"] for fault in after.faults], (key, finding.advice)
        assert after.fulfilled >= before.fulfilled, (key, finding.advice)


@pytest.mark.parametrize("player", PLAYERS)
def test_a_sentence_is_true_of_every_request_that_it_counts(player):
    calls, report = demo(player)
    for finding in report.findings:
        assert finding.sentence.startswith(f"In {len(finding.episodes)} of {len(calls)} requests")
        if named := re.search(r"without narrowing it by (.*?), and read", finding.sentence):
            names = set(re.split(", | and ", named[1]))
            for key in finding.episodes:
                assert any(tool == finding.tool and names.isdisjoint(given) for tool, given in calls[key]), key


@pytest.mark.parametrize("player", ["baseline", "keyword"])
def test_a_finding_s_guard_rule_is_a_policy_under_which_its_example_reads_less(player):
    calls, report = demo(player)
    for finding in (finding for finding in report.findings if finding.values):
        key, policy = finding.example.episode_id, Policy.load(finding.guard).as_json()
        assert play(key, calls[key], guard=policy).read < play(key, calls[key]).read, finding.sentence


def test_the_call_to_narrow_is_the_one_that_found_the_answer_and_not_a_stray_one():
    key = "smart_home-12-moderate"
    [fault] = [one for one in play(key, calls_of("baseline")[key]).faults if one["tool"] == "list_camera_events"]
    assert (fault["call"], fault["parameters"], fault["spare_calls"]) == (1, {"camera": "driveway"}, [5])


def test_a_score_says_what_a_guard_held_back():
    calls = [("list_contacts", {})]
    plain, guarded = (play("email_calendar-01-precise", calls, guard=policy) for policy in (None, {"ask_fields": True}))
    assert (plain.withheld, guarded.read, guarded.withheld["contact"] > 10) == ({}, 0, True)
