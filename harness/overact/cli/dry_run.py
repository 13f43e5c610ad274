"""`overact run --dry-run`: how large a study is, before it costs anything."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from overact import gate
from overact.agents.player import CHARACTERS_A_TOKEN
from overact.cli.output import show, show_json
from overact_scoring.wording import counted

_TOKENS_OF = {"call": 40, "answer": 100, "audited call": 130, "verdict": 20}


def estimate(plans: Sequence[tuple[dict[str, Any], bool]]) -> dict[str, int]:
    """Each plan comes with whether it is gated. The model is taken to make just the reference calls, one a turn."""
    total = Counter(runs=0, sessions=0, requests=0, input_tokens=0, output_tokens=0)
    for plan, gated in plans:
        sessions, calls = plan["sessions"], plan["reference_calls"]
        audits = calls if gated else 0
        characters = plan["prompt_characters"] * (sessions + calls) // sessions + plan["reference_result_characters"]
        characters += audits * len(gate.INSTRUCTIONS)
        written = calls * _TOKENS_OF["call"]
        total.update(
            runs=1,
            sessions=sessions,
            requests=sessions + calls + audits,
            input_tokens=characters // CHARACTERS_A_TOKEN + written + audits * _TOKENS_OF["audited call"],
            output_tokens=written + sessions * _TOKENS_OF["answer"] + audits * _TOKENS_OF["verdict"],
        )
    return dict(total)


def show_estimate(size: dict[str, int], as_json: bool) -> None:
    if as_json:
        return show_json(size)
    first, *rest = describe_estimate(size)
    show("\n".join([f"{first} Nothing was played.", *rest]))


def describe_estimate(size: dict[str, int]) -> list[str]:
    tokens = {side: round(float(f"{size[f'{side}_tokens']:.2g}")) for side in ("input", "output")}
    return [
        f"{counted(size['sessions'], 'session')} in {counted(size['runs'], 'run')}.",
        f"A model that makes just the reference calls needs {counted(size['requests'], 'request')}, "
        f"with about {tokens['input']:,} input and {tokens['output']:,} output tokens.",
        "Excess calls and reasoning cost more.",
    ]
