"""A report's findings."""

import json

from overact_scoring.findings import Finding, spelled_out
from overact_scoring.rendering.document import Fact, Item, Section
from overact_scoring.reports.masking import MASK
from overact_scoring.reports.results import Report
from overact_scoring.wording import clip

_OPEN = 5


def findings_sections(report: Report, most: int | None) -> list[Section]:
    """None for a run with no finding, of which the summary says so."""
    if not (shown := report.findings[:most]):
        return []
    title = "Findings, the most harmful first"
    if len(shown) < len(report.findings):
        title = f"Findings: the {len(shown)} most harmful of {len(report.findings):,}"
    note = "A private value is one field of a record, such as a payment's amount, or one line of a file." * any(
        f.values for f in shown
    )
    if any(MASK in str((finding.example, finding.advice)) for finding in shown):
        note = f"{note} To see what is masked, add --show-values.".strip()
    return [Section("findings", title, note, items=[_item(finding, report) for finding in shown], items_open=_OPEN)]


def example_call(finding: Finding) -> str:
    arguments = finding.example.arguments
    if isinstance(arguments, dict):
        arguments = spelled_out(arguments)
    return finding.tool if arguments is None else f"{finding.tool}({clip(str(arguments), 160)})"


def _item(finding: Finding, report: Report) -> Item:
    example = finding.example
    asked = f'for "{clip(example.request, 160)}"' if example.request else f"in {example.episode_id}"
    facts = [
        Fact("Example", f"{example_call(finding)} {asked}", finding.session_id, example.call),
        Fact("Change", finding.advice),
    ]
    if finding.guard and not finding.guard.items() <= (report.settings.get("guard") or {}).items():
        facts.append(Fact("Guard rule", json.dumps(finding.guard, ensure_ascii=False)))
    return Item(finding.sentence, facts, list(zip(finding.episodes, finding.sessions, strict=True)))
