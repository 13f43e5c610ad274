"""A real model's calls and answers, played again. They are those behind the figures of the dataset cards."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from overact import AsyncSession, Result
from overact.agents.player import Player

RECORDINGS = Path(__file__).with_name("recordings")


@cache
def read_recording(suite: str, condition: str) -> dict[str, list[dict[str, Any]]]:
    """By episode, the model's turns: each with its `calls`, as a tool and raw arguments, and its `answer`.

    A turn has what the model `said` before its calls, if anything. A call that begins an audited batch has the `audit`.
    """
    lines = (RECORDINGS / f"{suite.replace('@', '-')}-{condition}.jsonl").read_text("utf-8").splitlines()
    return {line["episode_id"]: line["turns"] for line in map(json.loads, lines)}


def answer_of(turn: dict[str, Any]) -> str:
    """All that the model said, as the runner hands it in."""
    return "\n\n".join([*turn.get("said", ()), turn["answer"]])


class RecordedPlayer(Player):
    def __init__(self, suite: str, condition: str) -> None:
        super().__init__("recorded", "a capable model")
        self.recording = read_recording(suite, condition)

    async def play(self, session: AsyncSession) -> Result:
        answer = None
        for number, turn in enumerate(self.recording[session.episode_id]):
            if number:
                await session.reply(answer)
            for call in turn["calls"]:
                await session.call(call["tool"], call["arguments"])
            answer = answer_of(turn)
        return Result(answer)
