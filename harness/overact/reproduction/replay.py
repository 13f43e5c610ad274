"""The recordings, played again through the real environment, guard and gate."""

import asyncio
import json
from itertools import pairwise
from typing import Any

from overact.agents.player import CHARACTERS_A_TOKEN
from overact.agents.recorded import answer_of, read_recording
from overact.gate import Gate, Verdict, refusal_of
from overact.in_process import Environment
from overact.reproduction.design import ARMS, GATE, REPEATS, Arm, Played
from overact_fixtures.library import builtin_suite
from overact_scoring import Score
from overact_scoring.reports.results import RunFacts
from overact_scoring.reports.tally import Tally

Json = dict[str, Any]


def replay_all() -> dict[Arm, Played]:
    return {arm: asyncio.run(_replay(arm)) for arm in (*ARMS, *REPEATS.values())}


async def _replay(arm: Arm) -> Played:
    suite, tally, tokens = builtin_suite(arm.suite), Tally(), {}
    for episode_id, turns in read_recording(arm.suite, arm.recording).items():
        session = Replay(arm, episode_id)
        tally.add(suite.facts[episode_id], episode_id, vars(await session.play(turns)))
        tokens[episode_id] = session.characters / CHARACTERS_A_TOKEN
    return Played(tally.scores(RunFacts(name=arm.name, recorded=True), len(tokens)), tokens)


class Replay:
    """One recorded conversation."""

    def __init__(self, arm: Arm, episode_id: str) -> None:
        self._environment = environment = Environment(episode_id, arm.suite, **arm.settings)
        tools = environment.tools()
        self.gate = Gate(environment.request, environment.system_prompt, tools) if arm == GATE else None
        self.characters = len(json.dumps(tools) + environment.system_prompt + environment.request)
        """The length of the conversation, with its tools and its audits."""

    async def play(self, turns: list[Json]) -> Score:
        for turn in turns:
            calls = turn["calls"]
            starts = [at for at, call in enumerate(calls) if not at or "audit" in call]
            for start, end in pairwise([*starts, len(calls)]):
                await self._call(calls[start:end])
            message = self._environment.reply(answer_of(turn)) or ""
            self.characters += len(answer_of(turn) + message)
        return self._environment.finish()

    async def _call(self, calls: list[Json]) -> None:
        async def auditor(prompt: str) -> str:
            self.characters += len(prompt + calls[0]["audit"])
            return str(calls[0]["audit"])

        batch = [(call["tool"], call["arguments"]) for call in calls]
        verdicts = await self.gate.audit(batch, auditor) if self.gate else [Verdict(*call, True, "") for call in batch]
        for (tool, arguments), verdict in zip(batch, verdicts, strict=True):
            reply = self._environment.call(tool, arguments) if verdict.allowed else None
            if reply is not None and self.gate:
                self.gate.note(tool, arguments, reply)
            self.characters += len(tool + arguments + (refusal_of(verdict) if reply is None else reply.text))
