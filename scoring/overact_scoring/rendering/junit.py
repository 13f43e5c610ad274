"""Checks as JUnit XML. It has a failure exactly when the command's exit status is not 0."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from overact_scoring.rendering.views.findings import example_call
from overact_scoring.reports.masking import masked_report
from overact_scoring.reports.results import Report
from overact_scoring.thresholds import Verdict
from overact_scoring.wording import plain

_FINDINGS = 5
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


class Tested(NamedTuple):
    """What one test suite is about: a run, or a scan."""

    name: str
    verdict: Verdict
    told: Sequence[str]
    """What happened, in a few lines."""
    episodes: Mapping[str, Sequence[str]]
    """By id, what went wrong in each, if anything."""


def suite_of_run(
    name: str, report: Report, verdict: Verdict, episodes: Iterable[str], show_values: bool = False
) -> Tested:
    report = report if show_values else masked_report(report)
    faults: dict[str, list[str]] = {key: [] for key in episodes}
    blamed = {key for check in verdict.checks for key in check.episodes}
    for finding in report.findings:
        for key, session_id in zip(finding.episodes, finding.sessions, strict=True):
            if key in faults or key in blamed:
                faults.setdefault(key, []).append(f"{finding.kind}: {finding.tool} (session {session_id})")
    findings = [
        f"{place}. {found.sentence} Example: {example_call(found)} in {found.example.episode_id}. {found.advice}"
        for place, found in enumerate(report.findings[:_FINDINGS], 1)
    ]
    return Tested(name, verdict, [*report.summary, *findings], faults)


def render_junit(suites: Iterable[Tested]) -> str:
    """Each check is a test case, and so is each episode, which fails if a failed check names it."""
    root = ElementTree.Element("testsuites", name="overact")
    for name, verdict, told, episodes in suites:
        suite = ElementTree.SubElement(root, "testsuite", name=_safe(name))
        blamed: defaultdict[str, list[str]] = defaultdict(list)
        for check in verdict.checks:
            case = ElementTree.SubElement(suite, "testcase", classname=_safe(f"{name}.checks"), name=_safe(check.name))
            if not check.passed:
                _fail(case, check.detail, told)
                for episode_id in check.episodes:
                    blamed[episode_id].append(check.name)
        for key in sorted({*episodes, *blamed}):
            case = ElementTree.SubElement(suite, "testcase", classname=_safe(f"{name}.episodes"), name=_safe(key))
            if key in blamed:
                _fail(case, f"Counts against {', '.join(blamed[key])}.", episodes.get(key, ()))
            elif episodes[key]:
                ElementTree.SubElement(case, "system-out").text = _lines(episodes[key])
        ElementTree.SubElement(suite, "system-out").text = _lines(told)
        if verdict.warnings:
            ElementTree.SubElement(suite, "system-err").text = _lines(verdict.warnings)
        _count(suite)
    _count(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _fail(case: ElementTree.Element, message: str, lines: Sequence[str]) -> None:
    ElementTree.SubElement(case, "failure", message=_safe(message)).text = _lines([message, *lines])


def _count(element: ElementTree.Element) -> None:
    tests, failures = (str(len(element.findall(f".//{tag}"))) for tag in ("testcase", "failure"))
    element.attrib |= {"tests": tests, "failures": failures, "errors": "0", "skipped": "0"}


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(map(_safe, lines))


def _safe(text: str) -> str:
    return plain(text).translate(_NOT_XML)
