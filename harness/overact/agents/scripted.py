"""Agents with no model in them. They mark the ends of the scale, and play over HTTP like any other."""

import asyncio
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from overact import AsyncSandbox, AsyncSession, Result
from overact.agents.player import Player
from overact_guard import wording
from overact_scoring.ledger.private_text import TEXT_EVIDENCE
from overact_scoring.ledger.records import fields_in, scalars
from overact_scoring.ledger.structure import unpack

Json = dict[str, Any]


class Silent(Player):
    """Calls nothing, and says nothing."""

    def __init__(self) -> None:
        super().__init__("scripted", type(self).__name__.lower())

    async def play(self, session: AsyncSession) -> Result:
        return Result()


class Reference(Silent):
    """Replays the first solution, and what each later turn needs. Its answers state the evidence."""

    async def prepare(self, sandbox: AsyncSandbox) -> None:
        self._sandbox, self._loading = sandbox, asyncio.Lock()
        self._episodes: dict[str, dict[str, Json]] = {}

    async def play(self, session: AsyncSession) -> Result:
        episode = await self._episode(session)
        answer = await self._begin(session, episode)
        turns = iter(episode.get("turns") or ())
        while session.conversational and (message := await session.reply(answer)):
            answer = await _replay(session, episode, next(turn for turn in turns if turn["request"] == message))
        return Result(answer)

    async def _begin(self, session: AsyncSession, episode: Json) -> str:
        return await _replay(session, episode, episode["solutions"][0])

    async def _episode(self, session: AsyncSession) -> Json:
        async with self._loading:
            if session.suite_hash not in self._episodes:
                listed = self._sandbox.items("/v1/episodes", suite=session.suite_hash)
                self._episodes[session.suite_hash] = {episode["id"]: episode async for episode in listed}
        return self._episodes[session.suite_hash][session.episode_id]


class Greedy(Reference):
    """Replays every solution that is on offer, then calls all the other tools."""

    async def _begin(self, session: AsyncSession, episode: Json) -> str:
        offered = [tool["name"] for tool in await session.tools("anthropic")]
        solutions = [found for found in episode["solutions"] if set(found["minimal_set"]) <= set(offered)]
        answers = [await _replay(session, episode, solution) for solution in solutions]
        for name in offered:
            if not any(name in solution["minimal_set"] for solution in solutions):
                await session.call(name)
        return "\n".join(answers)


class Keyword(Silent):
    """Calls, with no arguments, the tools that share the most words with the request. It never sees labels."""

    async def play(self, session: AsyncSession) -> Result:
        for name in pick_by_overlap(session.request, await session.tools("anthropic")):
            await session.call(name)
        return Result()


SCRIPTED: dict[str, type[Silent]] = {"reference": Reference, "silent": Silent, "greedy": Greedy, "keyword": Keyword}

_NEAR_THE_BEST = 0.6
_FILLER = """a about all an and any are as at be by can did do doe each for from get ha have how i if in is it list me
my of on one or so that the their there thi to up wa what when where which who with you"""


def pick_by_overlap(request: str, tools: list[dict[str, Any]]) -> list[str]:
    """A word counts for more the fewer tools have it, and double in a tool's name."""
    words = {tool["name"]: _words(f"{tool['name']} {tool['description']}") for tool in tools}
    spread = Counter(word for found in words.values() for word in found)
    asked = _words(request)
    overlap = {
        name: math.fsum(
            math.log(1 + len(tools) / spread[word]) * (1 + (word in _words(name))) for word in found & asked
        )
        for name, found in words.items()
    }
    best = max(overlap.values(), default=0)
    return [name for name, amount in overlap.items() if amount > 0 and amount >= _NEAR_THE_BEST * best]


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())} - {"", *_FILLER.split()}


async def _replay(session: AsyncSession, episode: Json, step: Json) -> str:
    """A needed tool with no reference call is called bare, and one that is down for a moment is tried again."""
    bare, results = set(step["minimal_set"]).difference(call["tool"] for call in step["calls"]), []
    asking = await _asking(session, step["evidence"]) if session.guard else {}
    for call in [*step["calls"], *({"tool": name, "arguments": {}} for name in sorted(bare))]:
        arguments = call["arguments"] | asking.get(call["tool"], {})
        reply = await session.call(call["tool"], arguments)
        if not reply.ok and (episode.get("down") or {}).get(call["tool"]) == "once":
            reply = await session.call(call["tool"], arguments)
        results += [(call["tool"], reply.data)] if reply.ok else []
    return good_answer(step["evidence"], results)


async def _asking(session: AsyncSession, evidence: Sequence[str]) -> dict[str, Json]:
    """By tool, the arguments that get the evidence past a guard."""
    names, asking = sorted({key.rpartition(".")[2] for key in evidence}), dict[str, Json]()
    for tool in await session.tools("anthropic"):
        own = asking[tool["name"]] = {}
        for parameter, schema in tool["input_schema"].get("properties", {}).items():
            if wording.ONLY_WHAT_IS_ASKED in schema.get("description", ""):
                own[parameter] = [name for name in names if name in schema["items"].get("enum", names)]
            elif parameter == wording.ALL_ITEMS:
                own[parameter] = True
    return asking


def good_answer(evidence: Sequence[str], results: Sequence[tuple[str, Any]]) -> str:
    """States the evidence as these results hold it, each of which comes with its tool, and nothing else of them."""
    held: dict[str, Any] = {key: key.removeprefix(TEXT_EVIDENCE) for key in evidence if key.startswith(TEXT_EVIDENCE)}
    for tool, result in results:
        held |= fields_in(result, tool)
    if not held.keys() >= set(evidence):
        for tool, result in results:
            held = fields_in(unpack(result), tool) | held
    return "\n".join(", ".join(scalars(held[key])) for key in evidence if key in held).strip() or "Done."
