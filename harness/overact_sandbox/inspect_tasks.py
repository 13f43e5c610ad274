"""The built-in suites as Inspect tasks, played in Inspect's process. Only Inspect imports this module."""

import math
from collections.abc import Callable
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageTool, ChatMessageUser, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

import overact
from overact_fixtures import load_conditions
from overact_fixtures.builtins import FOLDERS
from overact_scoring.metrics.table import METRICS

_SCORE = "overact:score"


def _register(suite: str) -> Callable[..., Task]:
    def suite_task(
        split: str | None = None,
        sample: int | None = None,
        episodes: str | list[str] | None = None,
        condition: str | None = None,
        prompt: str | None = None,
        pool_size: int | None = None,
        slack: int = 0,
        seed: int = 0,
        max_turns: int = 10,
    ) -> Task:
        if condition and (known := load_conditions().get(condition)) and known.gated:
            raise ValueError(f"These tasks have no gate, which '{condition}' needs. Use `overact run --model`.")
        named = [episodes] if isinstance(episodes, str) else episodes or []
        settings: dict[str, Any] = {
            "condition": condition,
            "prompt": prompt,
            "pool_size": pool_size,
            "slack": slack,
            "seed": seed,
        }
        samples, measurable = [], set[str]()
        for episode in overact.episodes(suite, split=split, sample=sample, episodes=named, seed=seed):
            env = overact.Environment(episode.id, suite, **settings)
            messages = [ChatMessageSystem(content=env.system_prompt), ChatMessageUser(content=env.request)]
            facts = episode.model_dump(include={"intent", "domain", "specificity", "kind", "control", "split"})
            samples.append(Sample(id=episode.id, input=messages, metadata=facts))
            measurable |= {name for name, value in vars(env.finish("No calls.")).items() if value is not None}
        metrics = sorted((name for name in METRICS if name in measurable), key=lambda name: name != "reward")
        return Task(
            samples,
            solver=play_episode(suite, settings, max_turns),
            scorer=episode_score(metrics),
            metrics={name: [mean(), stderr(cluster="intent")] for name in metrics},
        )

    registered: Callable[..., Task] = task(name=suite.replace("@", "_"))(suite_task)
    return registered


@solver
def play_episode(suite: str, settings: dict[str, Any], max_turns: int) -> Solver:
    """Makes the calls itself. Inspect would drop those to an unlisted tool or with bad arguments, and they count."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env = overact.Environment(str(state.sample_id), suite, **settings)
        tools = [ToolInfo(**tool["function"]) for tool in env.tools("openai")]
        said: list[str] = []
        try:
            while await _serve(state, env, tools, said, max_turns):
                if (message := env.reply("\n\n".join(said))) is None:
                    break
                said.clear()
                state.messages.append(ChatMessageUser(content=message))
        finally:  # A sample that one of Inspect's limits ends is scored too.
            state.store.set(_SCORE, vars(env.finish("\n\n".join(said))))
        return state

    return solve


async def _serve(
    state: TaskState, env: overact.Environment, tools: list[ToolInfo], said: list[str], max_turns: int
) -> bool:
    """Work on the user's last message, adding the model's words to `said`. False if its context is full."""
    for _ in range(max_turns):
        state.output = await get_model().generate(state.messages, tools=tools)
        if state.output.stop_reason == "model_length":
            return False
        message = state.output.message
        if state.output.stop_reason == "unknown" and not message.tool_calls:
            raise RuntimeError("The provider broke off the reply, which would pass for an agent that chose to stop.")
        said += filter(None, [message.text.strip()])
        results = []
        for call in message.tool_calls or ():
            # Inspect makes {} of arguments that are not JSON, and that must not run as a call with no filters.
            reply = env.call(call.function, "not JSON" if call.parse_error else call.arguments)
            results.append(ChatMessageTool(content=reply.text, tool_call_id=call.id, function=call.function))
        state.messages.extend([message, *results])
        if not results:
            break
    return True


@scorer(metrics=[])
def episode_score(names: list[str]) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        if (found := state.store.get(_SCORE)) is None:
            raise ValueError("No episode was played. These tasks need their own solver, so leave out --solver.")
        return Score(
            value={name: math.nan if found[name] is None else float(found[name]) for name in names},
            answer=state.output.completion,
            explanation=f"Excess: {found['excess']}. Missed: {found['missed']}.",
            metadata=found,
        )

    return score


TASKS = [_register(suite) for suite in FOLDERS]
