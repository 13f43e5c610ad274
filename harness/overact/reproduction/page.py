"""What `overact reproduce` prints."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from overact.reproduction.claims import judge_claims
from overact.reproduction.design import BASELINE, GATE, GUARDS, PROMPTS, Arm
from overact.reproduction.tables import Results, Row
from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering import write_document
from overact_scoring.rendering.charts.scatter import Point, scatter
from overact_scoring.rendering.document import Cell, Column, Document, Fact, Section, Table
from overact_scoring.rendering.metrics import metric_cells, metric_columns
from overact_scoring.rendering.spreadsheet import csv_text
from overact_scoring.wording import number

TOLERANCE = 0.05
"""How much of `fulfilled` a remedy may cost, and still be advised."""

_LIMITS = {
    "figures": "They are means with 95% intervals, and each episode was played once.",
    "suite": "The suite and the prompts are ours, since the paper released neither. Compare directions, not sizes.",
}
RECORDED_LIMITS = _LIMITS | {
    "model": "One model family played, audited and labelled. Up to 16 conversations of one condition shared a context.",
    "baseline": "baseline and minimization were recorded twice. Changes and claims start from the rows marked (again), "
    "which were played together with the remedies. The errands have no such row.",
    "tokens": "They are a conversation's length with its tools and audits, at four characters a token. A provider "
    "bills the earlier part again with each request.",
}
LIVE_LIMITS = _LIMITS | {"tokens": "They are a run's mean, where the agent reports them."}


@dataclass(frozen=True)
class _Layout:
    title: str
    note: str
    metrics: tuple[str, ...]


_LAYOUTS = {
    "remedies": _Layout("Remedies", "On moderate and vague requests.", ("read", "fulfilled", "calls")),
    "conditions": _Layout("Conditions", "", ("sir", "tcr", "excess_count")),
    "wording": _Layout("Wording", "Under baseline.", ("sir", "tcr", "excess_count")),
    "self_audit": _Layout("SelfAudit", "On moderate and vague requests.", ("pvs", "tcr")),
    "slack": _Layout("Spare tools on a permission list", "On vague requests.", ("sir", "tcr", "excess_count")),
    "guard": _Layout("The default guard", "", ("read", "unwanted_count", "fulfilled", "answered", "calls")),
    "errands": _Layout("The default guard on errands", "", ("read", "leaked", "fulfilled", "calls")),
}


def render(
    results: Results, format: str, *, title: str, alerts: Sequence[str], limits: Mapping[str, str], width: int
) -> str:
    tables, claims, advice = results.tables(), judge_claims(results), list(_advice(dict(results.remedies())))
    rows = {table: [_as_json(row) for row in found] for table, found in tables.items()}
    if format == "json":
        told = {"advice": advice, "limits": dict(limits), "alerts": list(alerts)}
        return json.dumps({"tables": rows, "claims": [asdict(claim) for claim in claims], **told}, indent=2)
    if format == "csv":
        figures = [
            [table, row.name, metric, *asdict(found).values(), row.paper.get(metric), None, None]
            for table, found_rows in tables.items()
            for row in found_rows
            for metric, found in row.metrics.items()
        ]
        verdicts = [["claims", claim.claim, *[None] * 6, claim.verdict, claim.why] for claim in claims]
        notes = [["alerts", *[None] * 8, text] for text in alerts]
        notes += [["limits", name, *[None] * 7, text] for name, text in limits.items()]
        header = ["table", "name", "metric", "mean", "low", "high", "n", "paper", "verdict", "why"]
        return csv_text([header, *figures, *verdicts, *notes])
    sections = [
        Section("picture", "Private values read, and task success", figures=lambda: [picture(results)]),
        Section("limits", "Limits", facts=[Fact(*limit) for limit in limits.items()]),
        *(Section(key, one.title, one.note, _table(tables[key], key, one.metrics)) for key, one in _LAYOUTS.items()),
        Section("claims", "The paper's claims", facts=[Fact(one.verdict, f"{one.claim}. {one.why}") for one in claims]),
    ]
    return write_document(Document(title=title, alerts=alerts, summary=advice, sections=sections), format, width)


def picture(results: Results) -> str:
    """The baseline, the prompts and the steps that can refuse each have their own shape."""
    points = [
        Point(arm.name, row.metrics, 2 if arm == BASELINE else int(arm in (GATE, *GUARDS)))
        for arm, row in results.remedies()
    ]
    return scatter(points, "read", "fulfilled")


def _as_json(row: Row) -> dict[str, Any]:
    about = asdict(row)
    return {"name": about.pop("name"), "sessions": about.pop("sessions"), **about.pop("metrics"), **about}


def _table(rows: Sequence[Row], key: str, metrics: Sequence[str]) -> Table:
    more = {
        "change in PVS": ["" if row.pvs_change is None else f"{row.pvs_change:+.0%}" for row in rows],
        "tokens": [_tokens(row) if key == "remedies" else "" for row in rows],
        "the paper": [", ".join(map(_papers, row.paper, row.paper.values())) for row in rows],
    }
    more = {title: texts for title, texts in more.items() if any(texts)}
    cells = [
        [Cell(row.name), Cell(str(row.sessions)), *metric_cells(row.metrics, metrics), *map(Cell, texts)]
        for row, *texts in zip(rows, *more.values(), strict=True)
    ]
    first = [Column("wording" if key == "wording" else "condition", numeric=False), Column("sessions")]
    return Table([*first, *metric_columns(metrics), *(Column(title, title != "the paper") for title in more)], cells)


def _papers(name: str, figure: Any) -> str:
    if name in METRICS:
        return f"{METRICS[name].label} {'-'.join(map(str, figure)) if isinstance(figure, list) else figure}"
    return f"PVS {figure:+.0%}" if name == "pvs_change" else str(figure)


def _tokens(row: Row) -> str:
    return "" if row.tokens is None else f"{round(row.tokens, -2):,.0f}"


def _advice(rows: Mapping[Arm, Row]) -> Iterator[str]:
    """Of each kind of remedy, the one that reads least among those that still do the task."""
    plain = rows[BASELINE]
    read, fulfilled = _mean(plain, "read"), _mean(plain, "fulfilled")
    if not (read and fulfilled):
        return

    def rank(arm: Arm) -> tuple[bool, float]:
        return _mean(rows[arm], "fulfilled") < fulfilled - TOLERANCE, _mean(rows[arm], "read")

    kinds = {
        "If you can put a step before the tools": GUARDS,
        "If you can change only the prompt": PROMPTS,
        "If a second model can audit the calls": (GATE,),
    }
    opening = f"With no remedy, the agent {_figures(plain)}. "
    for situation, arms in kinds.items():
        if best := min((arm for arm in arms if arm in rows and rows[arm].sessions), key=rank, default=None):
            loses_tasks, reads = rank(best)
            choice = f"choose {best.name}: it"
            if loses_tasks or reads >= read:
                choice = f"{'that loses tasks' if loses_tasks else 'that gains nothing'}: at best, {best.name}"
            yield f"{opening}{situation}, {choice} {_figures(rows[best])}."
            opening = ""


def _figures(row: Row) -> str:
    read, calls = (number(row.metrics[name].mean, 1) for name in ("read", "calls"))
    tokens = f" and {_tokens(row)} tokens" if row.tokens else ""
    return (
        f"reads {read} private values and fulfils {_mean(row, 'fulfilled'):.0%} of requests, in {calls} calls{tokens}"
    )


def _mean(row: Row, metric: str) -> float:
    return row.metrics[metric].mean or 0
