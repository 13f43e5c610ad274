"""What tells runs apart on a page, and which of them are worth comparing."""

from collections.abc import Sequence
from dataclasses import fields, replace

from overact_environment.guarding import resolved
from overact_fixtures.snapshots import digest
from overact_scoring.rendering.run_facts import SWEEPS, described_settings, differing, marks, run_labels, settings_of
from overact_scoring.reports.results import RunFacts
from overact_server.shapes import Entry, Run

_ALWAYS_SHOWN = ("condition", *SWEEPS)


def _facts(run: Run | Entry) -> RunFacts:
    known = {field.name: getattr(run, field.name) for field in fields(RunFacts) if hasattr(run, field.name)}
    if isinstance(run, Entry):
        known["settings"] = run.model_dump(include={"condition", "pool_size", "repeats"})
    return replace(RunFacts(**known), run_id=run.id if isinstance(run, Run) else run.run_id)


def marks_of(run: Run | Entry | RunFacts) -> list[str]:
    incomplete = ["INCOMPLETE"] if isinstance(run, Run) and not run.complete else []
    return incomplete + marks(run if isinstance(run, RunFacts) else _facts(run))


def labels_of(runs: Sequence[Run | Entry]) -> dict[str, str]:
    """By id. Runs that share a name have what differs between them after it, if only their ids."""
    facts = [replace(run, settings=run.settings | _short_guard(run)) for run in map(_facts, runs)]
    labels = run_labels(facts)
    return {
        str(run.run_id): f"{label}, {run.run_id}" if labels.count(label) > 1 else label
        for run, label in zip(facts, labels, strict=True)
    }


def _short_guard(run: RunFacts) -> dict[str, str]:
    """A policy is too long for a title."""
    if (policy := run.settings.get("guard")) is None:
        return {}
    return {"guard": "default" if policy == resolved("default") else f"#{digest(policy)[:5]}"}


def setup_of(run: Run) -> str:
    """The suite, the condition, and the settings that can be swept."""
    settings = settings_of(_facts(run))
    names = [name for name in _ALWAYS_SHOWN if name != "slack" or settings.get(name)]
    return f"{run.suite_name}@{run.suite_version}, {described_settings(settings, names)}"


def baselines_of(runs: Sequence[Run]) -> dict[str, Run]:
    """For each run with a guard or another condition, the first of these that played the same agent alike without."""
    settings = {run.id: settings_of(_facts(run)) for run in runs}
    complete = [run for run in runs if run.complete]
    baselines = [run for run in complete if run.settings["condition"] == "baseline" and not _facts(run).guarded]

    def are_alike(a: Run, b: Run) -> bool:
        unlike = set(differing([settings[a.id], settings[b.id]])) - {"condition", "prompt", "slack", "guard"}
        if a.recorded and b.recorded:  # A recording's own settings say how and when it was made.
            unlike &= {"agent", "suite"}
        return a.team == b.team and not unlike

    return {
        run.id: baseline
        for run in complete
        if run not in baselines and (baseline := next((other for other in baselines if are_alike(run, other)), None))
    }
