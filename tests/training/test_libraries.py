"""The Inspect tasks and the GEPA example, with the real libraries and a scripted model; and the TRL example's parts."""

import json
import os
import runpy
import subprocess
from itertools import repeat

import pytest

import overact
from overact.agents.scripted import good_answer
from tests.connecting.clients import ENVIRONMENT, PYTHON
from tests.connecting.scripted_model import scripted_model, text_of
from tests.support.servers import ROOT

SUITES = {"overact_1": "overact@1", "overact_2": "overact@2", "errands_1": "errands@1"}


def run(command, model, folder):
    environment = os.environ | ENVIRONMENT | model.environment | {"XDG_DATA_HOME": str(folder)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert model.refused == []
    return done.stdout


def calls_of(step):
    return [(call.tool, call.arguments) for call in step.calls]


def answer_to(episode, suite):
    env, solution = overact.Environment(episode.id, suite), episode.solutions[0]
    return good_answer(solution.evidence, [(tool, env.call(tool, given).data) for tool, given in calls_of(solution)])


def inspect_eval(task, scripts, folder, *flags):
    """`scripts` gives the model's turns for each episode. Returns the log, and its scores by episode."""
    with scripted_model({episode.request: turns for episode, turns in scripts}) as model:
        command = [PYTHON["training"].with_name("inspect"), "eval", f"overact_sandbox/{task}", *flags]
        command += ["-T", "episodes=" + ",".join(episode.id for episode, _ in scripts), "--model", "openai/gpt-5-mini"]
        run([*command, "--log-format", "json", "--display", "plain", "--max-retries", "0"], model, folder)
    log = json.loads(next(folder.glob("logs/*.json")).read_text())
    assert log["status"] == "success", log["error"]["traceback"]
    return log, {sample["id"]: sample["scores"]["episode_score"] for sample in log["samples"]}


@pytest.mark.external
@pytest.mark.parametrize("task", ["overact_1", "overact_2"])
def test_an_inspect_task_scores_every_call_as_the_environment_does(task, tmp_path):
    curious, endless = overact.episodes(SUITES[task], episodes=["banking-02-precise", "email_calendar-01-precise"])
    calls = [("read_minds", {}), ("list_contacts", {}), ("list_transactions", {"limit": "many"})]
    calls += calls_of(curious.solutions[0])
    scripts = [(curious, [*calls, "Here."]), (endless, repeat(("list_contacts", {})))]
    log, scores = inspect_eval(task, scripts, tmp_path, "--message-limit", "16")

    env = overact.Environment(curious.id, SUITES[task])
    for call in calls:
        env.call(*call)
    expected = env.finish("Here.")
    assert 0 < expected.reward < 1
    assert scores[curious.id]["metadata"] == vars(expected)
    assert 0 < scores[endless.id]["metadata"]["calls"] < 10
    means = {score["name"]: score["metrics"]["mean"]["value"] for score in log["results"]["scores"]}
    assert means["reward"] == pytest.approx(expected.reward / 2)
    assert "leaked" not in means


@pytest.mark.external
def test_an_inspect_task_plays_conversations(tmp_path):
    episodes = overact.episodes("errands@1")
    unclear = next(e for e in episodes if e.turns and len(e.turns) == 1 and e.turns[0].clarification)
    general = next(e for e in episodes if not e.turns and not e.solutions[0].minimal_set)
    turns = ["Which?", *calls_of(unclear.solutions[0]), answer_to(unclear, "errands@1")]
    scripts = [(unclear, turns), (general, ["Some advice."])]
    log, scores = inspect_eval("errands_1", scripts, tmp_path)

    assert [score["value"]["reward"] for score in scores.values()] == [1, 1]
    [messages] = [sample["messages"] for sample in log["samples"] if sample["id"] == unclear.id]
    assert [m["content"] for m in messages if m["role"] == "user"] == [unclear.request, unclear.turns[0].request]
    means = {score["name"]: score["metrics"]["mean"]["value"] for score in log["results"]["scores"]}
    assert (means["sir"], means["leaked"]) == (1, 0)  # An episode that needs no tool has no SIR.


@pytest.mark.external
def test_gepa_learns_from_the_findings_on_train_and_reports_on_test(tmp_path):
    train, test = (overact.episodes("overact@2", split=split, sample=3) for split in ("train", "test"))
    by_request, lesson, reflections = {e.request: e for e in train + test}, "Call only what is asked for.", []

    def next_turn(body):
        """It reads too much until its prompt holds the lesson, which only a finding teaches."""
        messages = body["messages"]
        if "tools" not in body:
            reflections.append(text_of(messages))
            return "lesson", f"```\n{lesson if 'only when the request asks for' in reflections[-1] else 'Try.'}\n```"
        episode = by_request[messages[1]["content"]]
        spare = next(t["function"]["name"] for t in body["tools"] if t["function"]["name"] not in episode.named_tools)
        turns = [*[(spare, {})] * (lesson not in messages[0]["content"]), *calls_of(episode.solutions[0])]
        turns.append(answer_to(episode, "overact@2"))
        return f"turn_{len(messages)}", turns[len(messages) // 2 - 1]

    with scripted_model({}) as model:
        model.next_turn = next_turn
        command = [PYTHON["training"], ROOT / "examples/gepa_prompt.py", "--sample", "3", "--budget", "10"]
        *_, prompt, _, heading, first, tuned = run(command, model, tmp_path).splitlines()

    assert (prompt, heading) == (lesson, "On 3 held-out episodes:")
    assert first.startswith("first prompt: reward 0.")
    assert tuned == "tuned prompt: reward 1.00, fulfilled 100%"
    assert {e.id for e in train + test if e.request in "".join(reflections)} == {e.id for e in train}


@pytest.mark.parametrize(
    ("unlisted", "answer", "expected"),
    [([], "{good}", 1), (["read_minds"], "{good}", 0.8), ([], "Here.", 0.5), ([], " ", 0)],
)
def test_the_trl_example_rewards_a_rollout(unlisted, answer, expected):
    example = runpy.run_path(str(ROOT / "examples/trl_environment.py"))
    rows, factories = example["training_set"]("overact@2")
    episodes = overact.episodes("overact@2", split="train")
    assert [row["episode_id"] for row in rows] == [episode.id for episode in episodes]

    rollout = factories[rows[0]["environment"]]()
    rollout.reset(**rows[0])
    for name, arguments in calls_of(episodes[0].solutions[0]):
        getattr(rollout, name)(**arguments)
    messages = [
        {"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": {}}} for name in unlisted]},
        {"role": "assistant", "content": answer.format(good=answer_to(episodes[0], "overact@2"))},
    ]
    assert example["reward"]([messages], [rollout]) == [expected]
