"""An Inspect task that is scored by the sandbox. It talks to OVERACT_SERVER, with OVERACT_API_KEY.

pip install inspect-ai openai    # beside overact
overact serve &
inspect eval examples/inspect_task.py --model openai/gpt-5-mini -T sample=24

The eval is also a run on the server, for `overact report` and `overact compare`.
"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import mcp_server_http

import overact

MAX_TURNS = 10
METRICS = ["sir", "tcr", "excess_count", "exposure", "exact"]


@task
def overact_task(sample=None, episodes=(), condition="baseline", repeats=1):
    with overact.connect() as sandbox:
        episodes = [episodes] if isinstance(episodes, str) else episodes
        run = sandbox.create_run("inspect", sample=sample, episodes=episodes, condition=condition, repeats=repeats)
        samples = [
            Sample(
                id=f"{session.episode_id}/{session.repeat}",
                input=[ChatMessageSystem(content=session.system_prompt), ChatMessageUser(content=session.request)],
                metadata={"session_id": session.id, "mcp_url": session.mcp_url},
            )
            for session in run.sessions(lease_seconds=24 * 3600)
        ]
    return Task(samples, solver=use_sandbox(), scorer=overact_scorer(), metadata={"overact_run": run.id})


@solver
def use_sandbox():
    async def solve(state, generate):
        if state.epoch > 1:
            raise ValueError("A session can be played only once. Use -T repeats=N in place of --epochs.")
        state.tools = await mcp_server_http(url=state.metadata["mcp_url"]).tools()
        for _ in range(MAX_TURNS):
            state = await generate(state, tool_calls="single")
            if not state.output.message.tool_calls:
                break
        return state

    return solve


@scorer(metrics={name: [mean()] for name in METRICS})
def overact_scorer():
    async def score(state, target):
        async with overact.connect_async() as sandbox:
            session = await sandbox.session(state.metadata["session_id"])
            result = await session.finish(state.output.completion)
        return Score(
            value={name: getattr(result, name) for name in METRICS},
            answer=state.output.completion,
            explanation=f"Excess: {result.excess}. Missed: {result.missed}.",
        )

    return score
