"""The flags of `overact run`, and the runs that they describe."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from overact import AsyncSandbox
from overact.cli.checks import Checks
from overact.errors import UsageError
from overact_fixtures.text_files import read_text

Options = dict[str, Any]
Number = TypeVar("Number", int, float)


@dataclass(frozen=True, kw_only=True)
class Study:
    agent: str | None
    command: str | None
    model: str | None
    model_settings: Options
    """Those that were given, apart from the temperatures. On a resume, the others come from the run."""
    temperatures: list[str] = field(default_factory=list)
    retry_policy: Options
    trial: bool
    conditions: list[str] = field(default_factory=list)
    prompt_file: Path | None = None
    pool_sizes: list[str] = field(default_factory=list)
    slacks: list[str] = field(default_factory=list)
    suite: str | None = None
    selection: Options = field(default_factory=dict)
    name: str | None
    concurrency: int
    timeout: float
    lease: float = 30
    seat: str | None = None
    resume: list[str] = field(default_factory=list)
    dry_run: bool
    output_format: str
    full: bool = False
    checks: Checks = field(default_factory=Checks)


async def variants_of(study: Study, sandbox: AsyncSandbox) -> list[Options]:
    """One run's options for each combination. Slack varies only the conditions that have a permission list."""
    known = [condition async for condition in sandbox.items("/v1/conditions")]
    every = [condition["name"] for condition in known]
    names = dict.fromkeys(name for asked in study.conditions for name in (every if asked == "all" else [asked]))
    conditions: list[Options] = [{"condition": name} for name in names]
    if study.prompt_file:
        if not (prompt := read_text(study.prompt_file).strip()):
            raise UsageError(f"{study.prompt_file} is empty. Write your system prompt in it.")
        conditions.append({"condition": f"custom:{study.prompt_file.stem}"[:200], "prompt": prompt})
    listing = {condition["name"] for condition in known if condition["uses_labels"]}
    any_list = not listing.isdisjoint(names)
    return [
        given({**study.selection, **condition, "pool_size": pool_size, "slack": slack})
        for condition, pool_size in product(conditions or [{}], numbers("--pool-size", study.pool_sizes, int))
        for slack in (
            numbers("--slack", study.slacks, int) if condition.get("condition") in listing or not any_list else [None]
        )
    ]


def numbers(flag: str, values: list[str], read: Callable[[str], Number]) -> list[Number | None]:
    """The distinct values of a flag, or just None if it was left out."""
    try:
        found = dict.fromkeys(map(read, values))
        if all(0 <= number < math.inf for number in found):
            return list(found) if found else [None]
    except ValueError:
        pass
    raise UsageError(f"{flag} takes {'whole ' * (read is int)}numbers from 0 up, not '{','.join(values)}'.")


def given(options: Options) -> Options:
    return {name: value for name, value in options.items() if value is not None}
