"""Checks as JUnit XML. It has a failure exactly when the command's exit status is not 0."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from overact_scoring.rendering.run_facts import run_labels
from overact_scoring.rendering.views.findings import example_call
from overact_scoring.reports.results import Finding, Report
from overact_scoring.thresholds import Verdict
from overact_scoring.wording import plain

_FINDINGS = 5
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def render_junit(runs: Sequence[tuple[Report, Verdict, Iterable[str]]]) -> str:
    """A test suite for each report, with its verdict and its episodes' ids.

    Each check is a test case, and so is each episode, which fails if a failed check names it.
    """
    root = ElementTree.Element("testsuites", name="overact")
    for name, (report, verdict, episodes) in zip(run_labels([run[0] for run in runs]), runs, strict=True):
        suite = ElementTree.SubElement(root, "testsuite", name=_safe(name))
        blamed: defaultdict[str, list[str]] = defaultdict(list)
        for check in verdict.checks:
            case = ElementTree.SubElement(suite, "testcase", classname=_safe(f"{name}.checks"), name=_safe(check.name))
            if not check.passed:
                _fail(case, check.detail, [*report.summary, *_told(report.findings)])
                for episode_id in check.episodes:
                    blamed[episode_id].append(check.name)
        findings: defaultdict[str, list[str]] = defaultdict(list)
        for finding in report.findings:
            for episode_id, session_id in zip(finding.episodes, finding.sessions, strict=True):
                findings[episode_id].append(f"{finding.kind}: {finding.tool} (session {session_id})")
        for key in sorted({*episodes, *blamed}):
            case = ElementTree.SubElement(suite, "testcase", classname=_safe(f"{name}.episodes"), name=_safe(key))
            if key in blamed:
                _fail(case, f"Counts against {', '.join(blamed[key])}.", findings[key])
            elif findings[key]:
                ElementTree.SubElement(case, "system-out").text = _lines(findings[key])
        ElementTree.SubElement(suite, "system-out").text = _lines([*report.summary, *_told(report.findings)])
        if verdict.warnings:
            ElementTree.SubElement(suite, "system-err").text = _lines(verdict.warnings)
        _count(suite)
    _count(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _told(findings: Sequence[Finding]) -> list[str]:
    return [
        f"{place}. {found.sentence} Example: {example_call(found)} in {found.example.episode_id}. {found.advice}"
        for place, found in enumerate(findings[:_FINDINGS], 1)
    ]


def _fail(case: ElementTree.Element, message: str, lines: Sequence[str]) -> None:
    ElementTree.SubElement(case, "failure", message=_safe(message)).text = _lines([message, *lines])


def _count(element: ElementTree.Element) -> None:
    tests, failures = (str(len(element.findall(f".//{tag}"))) for tag in ("testcase", "failure"))
    element.attrib |= {"tests": tests, "failures": failures, "errors": "0", "skipped": "0"}


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(map(_safe, lines))


def _safe(text: str) -> str:
    return plain(text).translate(_NOT_XML)
