"""Reports and comparisons without a user's private values, since they end up in pull requests and CI logs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from overact_scoring.findings import Fault, Finding, advised
from overact_scoring.reports.results import Comparison, EpisodeChange, EpisodeResult, Report, RunFacts

MASK = "[masked]"
FICTIONAL = ("5eb51a372a9a1f4e", "ae07fe1e874e5cf9", "00db9c3aceeafe22")
"""The hashes of the built-in suites, whose values are nobody's."""

_QUOTED = re.compile(r"""(?<!\w)(['"])(?![a-z_.]*\1)(?:(?!\1).)+(?:\1|$)""")
"""What an error quotes, unless it is a plain name such as a module's or a key's."""
_CALLS = ("arguments", "parameters", "further_calls")
_OWN_SETTINGS = ("prompt", "agent", "guard")
"""Those in a user's own words."""

_Facts = TypeVar("_Facts", bound=RunFacts)


class _Mask:
    """Masks the values that are known to be private, and whatever else the detector finds."""

    def __init__(self, run: RunFacts, faults: Iterable[Fault] = ()) -> None:
        self.is_fictional, self._has_suite = run.suite_hash in FICTIONAL, run.suite_hash is not None
        self._known = set() if self.is_fictional else {text for fault in faults for text in _private_in(fault) if text}

    def text(self, text: str) -> str:
        from overact_scoring.ledger.personal import PersonalData  # Slow to load, and most reports need none of it.
        from overact_scoring.reports.inventory import masked

        spans = [found.span() for value in self._known for found in re.finditer(_pattern(value), text)]
        if text.endswith("…"):  # A value may have been cut short there, past recognition.
            spans.append((len(text.rsplit(" ", 3)[0]) if " " in text else 0, len(text)))
        return text if text == MASK else masked(text, PersonalData(), spans, MASK)

    def data(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            return {self.text(name): self.data(value) for name, value in data.items()}
        if isinstance(data, list):
            return [self.data(item) for item in data]
        if data is None or isinstance(data, bool):
            return data
        return data if (hidden := self.text(str(data))) == str(data) else hidden

    def request(self, text: str) -> str:
        """A suite's requests were written to be tests. Those in logs are what real people typed."""
        return text if self.is_fictional else self.text(text) if self._has_suite else ""

    def error(self, text: str) -> str:
        return self.text(text if self.is_fictional else _QUOTED.sub(MASK, text))

    def result(self, result: EpisodeResult) -> EpisodeResult:
        return replace(result, request=self.request(result.request))

    def change(self, change: EpisodeChange) -> EpisodeChange:
        return EpisodeChange(change.episode_id, self.request(change.request), *map(self.result, (change.a, change.b)))

    def example(self, fault: Fault) -> dict[str, Any]:
        """A fault's or a finding's calls. An action may retell private data in any words, so it shows no argument."""
        shown = {name: fault[name] for name in _CALLS if name in fault}
        if fault.get("private") is None or fault["kind"] in ("leak", "action"):
            shown = {name: _blank(part) for name, part in shown.items()}
        return {name: self.data(part) for name, part in shown.items()} | {"private": []}

    def finding(self, finding: Finding) -> Finding:
        if self.is_fictional:
            return finding
        shown = self.example(_as_fault(finding))
        example = replace(
            finding.example, request=self.request(finding.example.request), arguments=shown.pop("arguments")
        )
        return advised(replace(finding, example=example, **shown))


def masked_error(error: str, suite_hash: str | None) -> str:
    return _Mask(RunFacts(suite_hash=suite_hash)).error(error)


def masked_score(score: Mapping[str, Any], run: RunFacts) -> dict[str, Any]:
    if run.suite_hash in FICTIONAL or not (faults := score.get("faults")):
        return dict(score)
    mask = _Mask(run, faults)
    return {**score, "faults": [fault | mask.example(fault) for fault in faults]}


def masked_report(report: Report) -> Report:
    mask = _Mask(report, map(_as_fault, report.findings))
    errors: dict[str, int] = {}
    summary = report.summary
    for error, count in report.failed_attempts.errors.items():
        hidden = mask.error(error)
        errors[hidden] = errors.get(hidden, 0) + count
        summary = [sentence.replace(error.rstrip("."), hidden.rstrip(".")) for sentence in summary]
    return replace(
        masked_facts(report),
        summary=summary,
        findings=[mask.finding(finding) for finding in report.findings],
        worst_episodes=[mask.result(result) for result in report.worst_episodes],
        failed_attempts=replace(report.failed_attempts, errors=errors),
    )


def masked_comparison(comparison: Comparison) -> Comparison:
    """Its requests are left out: without findings, nothing says which of their words are private."""
    is_fictional = {comparison.a.suite_hash, comparison.b.suite_hash} <= set(FICTIONAL)
    mask = _Mask(comparison.b if is_fictional else RunFacts())
    better, worse = ([mask.change(one) for one in changes] for changes in (comparison.better, comparison.worse))
    return replace(comparison, a=masked_facts(comparison.a), b=masked_facts(comparison.b), better=better, worse=worse)


def masked_facts(run: _Facts) -> _Facts:
    if run.suite_hash in FICTIONAL:
        return run
    own = {name: value for name, value in run.settings.items() if name in _OWN_SETTINGS}
    return replace(run, settings=run.settings | _Mask(run).data(own))


def _as_fault(finding: Finding) -> Fault:
    return vars(finding) | {"arguments": finding.example.arguments}


def _private_in(fault: Fault) -> list[str]:
    """The values that the session read, and those that the names of the parameters give away."""
    from overact_scoring.ledger.personal import find_personal_data

    named = [hit.text for name in _CALLS for hit in find_personal_data(fault.get(name))]
    return [*(fault.get("private") or ()), *named]


def _blank(part: Any) -> Any:
    return {name: value and MASK for name, value in part.items()} if isinstance(part, Mapping) else part


def _pattern(value: str) -> str:
    """A short value counts only as a word of its own."""
    return f"(?i){re.escape(value)}" if len(value) > 4 else rf"(?i)(?<!\w){re.escape(value)}(?!\w)"
