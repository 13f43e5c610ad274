"""What sets one run apart from another: its marks and its settings."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from overact_scoring.reports.results import Report, RunFacts
from overact_scoring.wording import DASH, clip

SWEEPS = {"pool_size": "pool size", "slack": "slack", "temperature": "temperature"}
"""The settings that curves are drawn over, with their labels."""

Series = list[tuple[float, Report]]

_FIRST = ("condition", "agent", "agent_kind")


def marks(run: RunFacts) -> list[str]:
    incomplete = isinstance(run, Report) and not run.complete
    found = {
        "INCOMPLETE": incomplete,
        "DRAFT LABELS": run.draft,
        "guarded": run.guarded,
        "scripted": run.scripted,
        "recorded": run.recorded,
        "uses the labels": run.uses_labels,
        "imported": run.imported,
        "rescored": run.rescored_from,
        "scored again": run.first_scorer_version,
    }
    return [mark for mark, applies in found.items() if applies]


def run_label(run: RunFacts) -> str:
    return run.name.strip() or run.run_id or "unnamed"


def run_labels(runs: Sequence[RunFacts]) -> list[str]:
    """Runs that share a name are told apart by their settings."""
    names, settings = [run_label(run) for run in runs], [settings_of(run) for run in runs]
    labels = []
    for name, found in zip(names, settings, strict=True):
        namesakes = [other for label, other in zip(names, settings, strict=True) if label == name]
        labels.append(", ".join(filter(None, [name, described_settings(found, differing(namesakes))])))
    return labels


def described_settings(settings: Mapping[str, Any], names: Sequence[str]) -> str:
    return ", ".join(
        ("" if name in ("agent", "condition") else f"{setting_label(name)} ") + short_setting(settings[name])
        for name in names
        if name in settings
    )


def settings_of(run: RunFacts) -> dict[str, Any]:
    """The run's settings on one level, the agent's and the suite among them, without those that are not set."""
    flat = dict(run.settings)
    if isinstance(agent := flat.get("agent"), Mapping):
        flat |= {"agent": agent.get("name") or agent.get("kind"), "agent_kind": agent.get("kind")}
        for name, value in (agent.get("settings") or {}).items():
            flat[f"agent.{name}" if name in flat or name in ("suite", "scorer_version") else name] = value
    if isinstance(run, Report) and flat.get("pool_size") is None:
        flat["pool_size"] = run.pool_sizes[0] if len(run.pool_sizes) == 1 else run.pool_sizes
    if run.suite_hash:
        version = f"@{run.suite_version}" if run.suite_version else ""
        flat["suite"] = f"{run.suite_name}{version} ({run.suite_hash})"
    flat["scorer_version"] = run.scorer_version
    return {name: flat[name] for name in (*_FIRST, *flat) if flat.get(name) not in (None, "", [], {})}


def differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names of the settings that tell these runs apart."""

    def kinds(*names: str) -> int:
        return len({tuple(setting_text(found.get(name)) for name in names) for found in settings})

    follows = {"prompt": "condition", "agent_kind": "agent"}
    names = dict.fromkeys(name for found in settings for name in found)
    return [
        name
        for name in names
        if (kinds(name, follows[name]) > kinds(follows[name]) if name in follows else kinds(name) > 1)
    ]


def setting_label(name: str) -> str:
    return name.replace("_", " ") if name in (*SWEEPS, "agent_kind", "scorer_version") else name


def setting_text(value: Any) -> str:
    if value is None:
        return DASH
    if isinstance(value, list | tuple):
        return ", ".join(map(setting_text, value))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def short_setting(value: Any, most: int = 48) -> str:
    """A long value is cut, and ends in a digest so that two different ones never look the same."""
    text = setting_text(value)
    if len(text) <= most:
        return text
    return f"{clip(' '.join(text.split()), most - 7)} #{hashlib.sha256(ascii(text).encode()).hexdigest()[:5]}"


def sweep_series(reports: Sequence[Report], setting: str) -> list[tuple[str, Series]]:
    """Each group of complete runs that differ in this setting alone, with its label, in the setting's order."""
    runs = [
        (report, found)
        for report in reports
        if report.complete and _is_number((found := settings_of(report)).get(setting))
    ]
    others = [name for name in differing([found for _, found in runs]) if name != setting]
    groups: defaultdict[tuple[str, ...], Series] = defaultdict(list)
    for report, found in runs:
        groups[*(short_setting(found.get(name)) for name in others), *marks(report)].append((found[setting], report))
    sweeps = [sorted(group, key=lambda point: point[0]) for group in groups.values() if len({x for x, _ in group}) > 1]
    firsts = [settings_of(series[0][1]) for series in sweeps]
    named = [name for name in differing(firsts) if name != setting] or ["condition"]
    labels = [described_settings(found, named) or "other runs" for found in firsts]
    return list(zip(labels, sweeps, strict=True))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15
