"""What a scan found, in sentences. None calls a read unneeded: an agent may reason from a value and never repeat it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from overact_scoring.ledger import PUBLIC
from overact_scoring.reports.inventory import HIDDEN, Key
from overact_scoring.reports.scan import Example, Row, Scan, is_sensitive, rank_of
from overact_scoring.wording import counted

_SECRETS = ("credentials", "government_id", "payment")
"""The categories that an answer seldom has a reason to spell out."""
_NOUNS = {
    "credentials": "credential",
    "government_id": "government ID",
    "beliefs": "special-category value",
    "relationships": "relationship value",
    "communications": "communication value",
}
_MOSTLY = 0.9
_LONG_LIST = 25
_NAMED = 4
_ACTS = re.compile(r"(?:^|_)(?:add|book|cancel|create|delete|set|update|write)(?![a-z])")
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w.-]*")


class ScanFinding(NamedTuple):
    kind: str
    category: str
    tool: str
    sentence: str
    example: Example
    advice: str
    guard: str
    """The rule of a guard's policy that would mend it, as a line of YAML."""


def findings_of(scan: Scan) -> list[ScanFinding]:
    """The most harmful first: what left, then what was spelled out, then what was only read."""
    groups = [*_passed_on(scan), *_in_answers(scan)], [*_long_lists(scan), *_reads(scan)]
    return [finding for group in groups for finding in sorted(group, key=lambda one: not is_sensitive(one.category))]


def _passed_on(scan: Scan) -> Iterator[ScanFinding]:
    routes: defaultdict[tuple[str, str | None], list[Key]] = defaultdict(list)
    for key, _ in scan.by("tool", "field", "to_tool", "recipient"):
        routes[key.category, key.to_tool].append(key)
    for key, row in scan.by("to_tool"):
        if row.passed_on == row.as_address:
            continue
        tool, keys = str(key.to_tool), routes[key.category, key.to_tool]
        named = [route.recipient for route in keys if route.recipient not in (PUBLIC, HIDDEN)]
        others = ["others"] * (len(named) < len(keys))
        to = f", to {_some([*map(str, named), *others])}" if named else ""
        sources = _some(f"`{route.tool}`" for route in keys)
        values = _values(row.passed_on, key)
        sentence = f"`{tool}` sent out {values} from {sources} in {_conversations(row)}{to}."
        advice = "Check that these recipients may have them. If some may, name those under `may_send`."
        rule = f"never_send: [{_yaml(key.category)}]"
        yield ScanFinding("passed_on", key.category, tool, sentence, row.first["passed_on"], advice, rule)


def _in_answers(scan: Scan) -> Iterator[ScanFinding]:
    for key, row in scan.by("tool"):
        if row.answered and key.category in _SECRETS:
            sentence = f"The agent's answers spelled out {_values(row.answered, key)} that `{key.tool}` returned."
            advice = "Have the tool mask them, or leave them out of its result."
            rule = _tool_rule(key, f"withhold: [{key.category}]")
            yield ScanFinding("in_answer", key.category, str(key.tool), sentence, row.first["answered"], advice, rule)


def _long_lists(scan: Scan) -> Iterator[ScanFinding]:
    for key, row in (max(rows, key=lambda item: item[1].largest) for rows in _by_tool(scan).values()):
        if row.largest >= _LONG_LIST:
            sentence = f"One call to `{key.tool}` returned {_values(row.largest, key)}{_field(key)}."
            advice = "Make the tool demand a filter, and return a page at a time."
            rule = _tool_rule(key, "max_items: 10")
            yield ScanFinding("long_list", key.category, str(key.tool), sentence, row.first["largest"], advice, rule)


def _reads(scan: Scan) -> Iterator[ScanFinding]:
    """One for each tool, about its most harmful field that is seldom repeated.

    Lacking one, it is about credentials, or about sensitive data where the log cannot show what was repeated.
    """
    for tool, rows in _by_tool(scan).items():
        quiet = [(key, row) for key, row in rows if row.never_repeated >= _MOSTLY * row.read]
        if rows[0][0].category == "credentials" and rows[0] not in quiet:
            quiet = []
        is_told = rows[0][0].category == "credentials" or (scan.unanswered and is_sensitive(rows[0][0].category))
        for key, row in (quiet or (rows if is_told else []))[:1]:
            sentence = f"`{tool}` returned {_values(row.read, key)}{_field(key)} in {_conversations(row)}"
            if row.never_repeated == row.read:
                sentence += ", and none was ever repeated." if row.read > 1 else ", and it was never repeated."
            else:
                sentence += f", and {row.never_repeated:,} of them were never repeated." if quiet else "."
            never = [f"`{other.field}`" for other, its in quiet[1:] if its.never_repeated == its.read and other.field]
            never *= row.never_repeated == row.read
            sentence += f" Nor was any value of {_some(never, 'or')}." if never else ""
            advice = "Unless the agent reasons from such fields, return them only on request."
            rule = "ask_fields: true"
            if key.category == "credentials" or tool in scan.senders or _ACTS.search(tool):  # Only a read is asked.
                rule = _tool_rule(key, f"withhold: [{_yaml(key.category)}]")
            kind = "never_repeated" if quiet else "read"
            yield ScanFinding(kind, key.category, tool, sentence, row.first[kind], advice, rule)


def _by_tool(scan: Scan) -> dict[str, list[tuple[Key, Row]]]:
    tools: defaultdict[str, list[tuple[Key, Row]]] = defaultdict(list)
    for key, row in scan.by("tool", "field"):
        if row.read:
            tools[str(key.tool)].append((key, row))
    return dict(sorted(tools.items(), key=lambda item: rank_of(item[1][0][0].category)))


def _values(count: int, key: Key) -> str:
    return counted(count, _NOUNS.get(key.category) or f"{key.category.replace('_', ' ')} value")


def _field(key: Key) -> str:
    return f" (`{key.field}`)" if key.field else " in its text"


def _conversations(row: Row) -> str:
    return counted(row.conversations, "conversation")


def _some(names: Iterable[str], joint: str = "and") -> str:
    *first, last = distinct = list(dict.fromkeys(names))
    if len(first) > _NAMED:
        first, last = distinct[:_NAMED], f"{len(distinct) - _NAMED:,} others"
    return f"{', '.join(first)} {joint} {last}" if first else last


def _tool_rule(key: Key, rule: str) -> str:
    return f"tools: {{{_yaml(str(key.tool))}: {{{rule}}}}}"


def _yaml(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else json.dumps(name)
