"""Each episode's scores in a run: what a comparison takes, and what a baseline file keeps."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from overact_scoring.metrics.table import METRICS
from overact_scoring.reports.masking import masked_facts
from overact_scoring.reports.results import EpisodeResult, FailedAttempts, RunFacts

FORMAT = "overact-baseline"
VERSION = 1
"""Rises only when a field is removed or changes its meaning."""

_LOCAL_SETTINGS = ("agent", "episodes", "labels", "labels with no transcript", "pooled runs")
"""Left out of a file: they name this machine's paths and URLs, or repeat the episodes."""


class BadBaseline(Exception):
    """The message gives the reason."""


@dataclass(frozen=True)
class EpisodeScores:
    intent: str
    fingerprint: str | None
    """A digest of the request, tools and labels."""
    result: EpisodeResult


@dataclass(frozen=True, kw_only=True)
class RunScores:
    facts: RunFacts
    planned: int
    scored: int
    episodes: dict[str, EpisodeScores]
    """The means over each episode's scored repeats."""
    unscored: dict[str, EpisodeScores] = field(default_factory=dict)
    """The worst figures among each episode's errored, abandoned and open attempts."""
    failed_attempts: FailedAttempts = field(default_factory=FailedAttempts)


class _Episode(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    intent: str
    fingerprint: str | None = None
    excess: list[str] = []
    missed: list[str] = []
    scores: dict[str, float]


class _File(BaseModel):
    run: RunFacts
    planned: NonNegativeInt
    scored: NonNegativeInt
    episodes: dict[str, _Episode]


def write_baseline(scores: RunScores) -> str:
    """JSON with a line for each episode, sorted, and with no run id or time: the same scores give the same file."""
    settings = {
        name: value for name, value in masked_facts(scores.facts).settings.items() if name not in _LOCAL_SETTINGS
    }
    facts = replace(scores.facts, run_id=None, name="", rescored_from=None, settings=_set(settings))
    head = {"format": FORMAT, "version": VERSION, "run": _set(asdict(facts))}
    head |= {"planned": scores.planned, "scored": scores.scored}
    lines = ["{", *(f"  {json.dumps(name)}: {json.dumps(value, sort_keys=True)}," for name, value in head.items())]
    episodes = [f"    {json.dumps(key)}: {json.dumps(_line(found))}" for key, found in sorted(scores.episodes.items())]
    return "\n".join([*lines, '  "episodes": {', ",\n".join(episodes), "  }", "}", ""])


def read_baseline(text: str, name: str) -> RunScores:
    """`name` is what reports call it."""
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        cause = "it holds an unresolved merge conflict" if "\n<<<<<<<" in text else f"it is not JSON ({error})"
        raise BadBaseline(cause) from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise BadBaseline("it was not written by 'overact baseline'")
    if data.get("version") != VERSION:
        raise BadBaseline(f"it has version {json.dumps(data.get('version'))[:20]}, and this release reads {VERSION}")
    try:
        file = _File.model_validate(data)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise BadBaseline(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    episodes = {
        key: EpisodeScores(
            found.intent,
            found.fingerprint,
            EpisodeResult(key, "", "", found.excess, found.missed, {name: found.scores.get(name) for name in METRICS}),
        )
        for key, found in file.episodes.items()
    }
    return RunScores(facts=replace(file.run, name=name), planned=file.planned, scored=file.scored, episodes=episodes)


def _line(found: EpisodeScores) -> dict[str, Any]:
    result = found.result
    scores = {name: _short(value) for name, value in result.metrics.items() if value is not None}
    about = {"intent": found.intent, "fingerprint": found.fingerprint}
    return _set({"excess": result.excess, "missed": result.missed}) | {"scores": scores} | _set(about)


def _short(value: float) -> float:
    return int(value) if value == int(value) else round(value, 12)


def _set(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not False and value not in (None, "", [], {})}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A merge that keeps both sides' lines leaves an episode in twice."""
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise BadBaseline(f"'{name[:200]}' is in it twice")
        found[name] = value
    return found
