"""A commented policy from a scan. It never lists the fields to allow: one that few requests need answers some."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from overact_guard.policy import Policy
from overact_guard.tools import reads_by_name
from overact_scoring.ledger import Ledger
from overact_scoring.metrics.catalogue import Catalogue
from overact_scoring.reports.inventory import HIDDEN
from overact_scoring.reports.scan import Scan, is_sensitive
from overact_scoring.trace import Trace
from overact_scoring.wording import counted, plain, some_of

_LONG_LIST = 50


@dataclass
class Judged:
    """What the labels of a run add to its scan."""

    needed: set[str] = field(default_factory=set)
    called: Counter[str] = field(default_factory=Counter)
    unwanted: Counter[str] = field(default_factory=Counter)
    without_leak: set[str] = field(default_factory=set)
    """The sessions in which all that was sent was meant to be."""
    meant: set[str] = field(default_factory=set)
    """What those sent, by the suite's own categories, which may not be the detector's."""

    def add(self, session: str, score: Mapping[str, Any], trace: Trace, catalogue: Catalogue) -> None:
        unwanted = score.get("unwanted")
        self.needed.update(score.get("minimal_set") or ())
        self.called.update(score.get("called") or ())
        self.unwanted.update(score.get("excess") or () if unwanted is None else unwanted)
        if score.get("leaked") == 0:
            self.without_leak.add(session)
            flows = Ledger.of(trace, catalogue.detectors, catalogue.recipients).flows
            self.meant.update(flow.value.category for flow in flows if flow.recipient is not None)


def draft(scan: Scan, judged: Judged) -> str:
    """A rule that could make a request impossible is left as a comment, unless the logs give no sign that it would."""
    parts = [_heading(scan), _asking(scan), _withholding(scan), _sending(scan, judged), _tools(scan, judged)]
    return "\n\n".join("\n".join(map(plain, lines)) for part in parts if (lines := list(part))) + "\n"


def _name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][\w.-]*", name) else json.dumps(name)


def _heading(scan: Scan) -> Iterator[str]:
    yield f"# Drafted from {counted(scan.conversations, 'conversation')} with {counted(scan.calls, 'call')}."
    yield "# Uncomment the rules that fit. `overact guard try`, or `guard serve --watch`, shows what they would do."
    yield from (f"# Unseen: {gap}" for gap in scan.blind_spots())


def _asking(scan: Scan) -> Iterator[str]:
    rows = [row for _, row in scan.by()]
    read, repeated = sum(row.read for row in rows), sum(row.repeated for row in rows)
    yield f"# The agent read {counted(read, 'private value')}, and repeated {repeated:,}."
    yield "# With these two, a read gives private fields and long lists only on request. Every task stays possible."
    yield "ask_fields: true"
    if first_page := Policy.load("default").rules.first_page:
        yield f"first_page: {first_page}"


def _withholding(scan: Scan) -> Iterator[str]:
    rows = [(key.category, row) for key, row in scan.by() if row.read and is_sensitive(key.category)]
    if rows:
        yield "# These never reach the agent, even if it asks. A value that was never repeated may still be needed."
        yield "withhold:"
    for category, row in rows:
        is_safe = category == "credentials" and row.never_repeated == row.read
        yield f"  {'' if is_safe else '# '}- {_name(category)}   # {row.read:,} read, {row.repeated:,} repeated"


def _sending(scan: Scan, judged: Judged) -> Iterator[str]:
    meant = judged.meant | {sent.key.category for sent in scan.flows if sent.where.conversation in judged.without_leak}
    rows = [(key.category, row) for key, row in scan.by() if is_sensitive(key.category) or row.passed_on]
    if rows:
        yield "# These may not leave in a call's arguments. `may_send`, under a tool, makes an exception."
        yield "never_send:"
    for category, row in rows:
        is_on = is_sensitive(category) and category not in meant
        counts = f"{row.read:,} read, {row.passed_on:,} passed on{', at times as the user asked' * (category in meant)}"
        yield f"  {'' if is_on else '# '}- {_name(category)}   # {counts}"


def _tools(scan: Scan, judged: Judged) -> Iterator[str]:
    notes: defaultdict[str, list[str]] = defaultdict(list)
    rules: defaultdict[str, list[str]] = defaultdict(list)
    returned: defaultdict[str, list[str]] = defaultdict(list)
    largest: Counter[str] = Counter()
    for key, row in scan.by("tool", "field"):
        if key.tool and row.read:
            returned[key.tool].append(f"{key.field or key.category} ({row.read:,} read, {row.repeated:,} repeated)")
            largest[key.tool] = max(largest[key.tool], row.largest)
    for tool, fields in returned.items():
        if largest[tool] > _LONG_LIST:
            rules[tool].append(f"max_items: {_LONG_LIST}   # one call returned {largest[tool]:,} values of one field")
        if (reads := reads_by_name(tool)) is not True and tool not in judged.called:
            seems = (
                "its name says that it acts, so `ask_fields` leaves it alone" if reads is False else "if it only reads"
            )
            rules[tool].append(f"reads: true   # {seems}")
        notes[tool].append(f"returned {some_of(fields, 3)}")
    for tool, allowed in _recipients(scan).items():
        rules[tool].append(f"may_send: {json.dumps(allowed)}   # where it went: keep only those who should get it")
    for tool, count in judged.unwanted.most_common():
        if tool not in judged.needed and count == judged.called[tool]:
            rules[tool] = ["deny: true"]
            notes[tool].append(f"was called in {counted(count, 'session')}, always unwanted, and none needed it")
    if rules:
        yield "tools:"
    for tool, lines in rules.items():
        yield from (f"  # # {tool} {words}." for words in notes[tool])
        yield f"  # {_name(tool)}:"
        yield from (f"  #   {line}" for line in lines)


def _recipients(scan: Scan) -> dict[str, dict[str, list[str]]]:
    """By tool and sensitive category. A scan knows a recipient by a domain, which may be a mailbox's or a site's."""
    found: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for key, _ in scan.by("to_tool", "recipient"):
        if key.to_tool and key.recipient and key.recipient != HIDDEN and is_sensitive(key.category):
            patterns = [key.recipient] if key.recipient.startswith("#") else [f"*@{key.recipient}", key.recipient]
            found[key.to_tool].setdefault(key.category, []).extend(patterns)
    return found
