"""Draft labels from what an agent did. They are for its owner to prune: an agent always agrees with itself."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from textwrap import indent
from typing import Any

from overact.errors import UsageError
from overact_fixtures import Episode, Suite, load_suite
from overact_fixtures.documents import Document
from overact_fixtures.layout import TABLES, read_layout
from overact_fixtures.tables import read_labels
from overact_fixtures.text_files import read_text
from overact_fixtures.yaml_files import as_yaml
from overact_scoring.ledger.private_text import PrivateTexts

Json = dict[str, Any]

_HEADER = """\
# Drafted from {run}. Delete each call that its request does not need, and narrow the arguments of the rest.
# For a request that needs no call, write 'minimal_set: []' in place of 'calls:'.
# Then accept the labels: remove 'draft: true' from suite.yaml.

"""
_SOLUTION_KEYS = ("minimal_set", "calls", "solutions", "evidence")


@dataclass
class Drafted:
    episodes: list[str] = field(default_factory=list)
    unplayed: list[str] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)
    set_aside: list[Path] = field(default_factory=list)


def draft_labels(folder: Path, run_id: str, sessions: Iterable[Json]) -> Drafted:
    """Gives calls to each episode that has no labels yet. `sessions` are the lines of the run's export."""
    suite, drafted = load_suite(folder), Drafted()
    blank = {key for key, episode in suite.episodes.items() if _is_unlabelled(episode)}
    if not blank:
        raise UsageError(f"Every episode of {folder} has labels. To draft one, give it only 'minimal_set: []'.")
    texts, calls = PrivateTexts(suite.private_text), dict[str, list[str]]()
    for session in sessions:
        key = session.get("episode_id")
        if key in blank and session["status"] == "finished" and session["request"] == suite.episodes[key].request:
            found = list(_calls(session, suite, texts))
            calls[key] = min(calls.get(key, found), found, key=lambda lines: (not lines, len(lines)))
    if not calls:
        raise UsageError(f"{run_id} finished none of the episodes of {folder} that have no labels yet.")
    layout = read_layout(folder)
    for path in layout.files["episodes"]:
        entries = _entries(path)
        if here := [key for entry in entries if (key := str(entry.get("id")).strip()) in calls]:
            target = path if path.suffix.lower() in (".yaml", ".yml") else path.with_suffix(".yaml")
            if target != path and target.exists():
                target = target.with_suffix(".yml")
            text = _HEADER.format(run=run_id) + "\n".join(_entry(entry, calls) for entry in entries)
            drafted.episodes += here
            _mark_as_draft(next(iter(layout.files["suite"]), folder / "suite.yaml"))
            _replace(path, target, text, drafted)
    drafted.unplayed = sorted(blank.difference(drafted.episodes))
    return drafted


def _is_unlabelled(episode: Episode) -> bool:
    """A kind or a rationale tells that an episode needs no tool on purpose."""
    return not (episode.kind or episode.rationale or episode.turns or any(one.minimal_set for one in episode.solutions))


def _calls(session: Json, suite: Suite, texts: PrivateTexts) -> Iterator[str]:
    """Each distinct call that succeeded, as lines of YAML, with what its owner should know of it."""
    made = (call for call in session["calls"] if call["outcome"] == "ok" and call["tool"] in suite.tools)
    for call in {json.dumps([call["tool"], call["arguments"]], sort_keys=True): call for call in made}.values():
        private = Counter(value.category for value in texts.held_by(call["result"]))
        remarks = [f"# Returned private values: {', '.join(f'{n} {name}' for name, n in private.items())}.\n"] * bool(
            private
        )
        remarks += ["# An action. Keep it only if the user asked for it.\n"] * bool(suite.tools[call["tool"]].action)
        yield "".join(remarks) + as_yaml([{"tool": call["tool"], "arguments": call["arguments"]}])


def _entries(path: Path) -> list[Json]:
    if path.suffix.lower() not in TABLES:
        return list(Document.read(path).data)
    rows = (vars(row) for row in read_labels(path))
    return [{key: value for key, value in row.items() if key != "line" and value is not None} for row in rows]


def _entry(entry: Json, calls: Mapping[str, list[str]]) -> str:
    made = calls.get(str(entry.get("id")).strip())
    if made is None:
        return as_yaml([entry])
    kept = {key: value for key, value in entry.items() if key not in _SOLUTION_KEYS}
    if not made:
        return as_yaml([kept | {"minimal_set": []}])
    return f"{as_yaml([kept])}  calls:\n{indent(''.join(made), '    ')}"


def _replace(path: Path, target: Path, text: str, drafted: Drafted) -> None:
    """The old file, with its comments, is kept under a name that a suite does not read."""
    aside = next(
        name for number in count(1) if not (name := path.with_name(f"_{path.stem}.{number}{path.suffix}")).exists()
    )
    try:
        aside.write_bytes(path.read_bytes())
        target.write_text(text, encoding="utf-8")
        if target != path:
            path.unlink()
    except OSError as error:
        raise UsageError(f"{target}: cannot be written: {error.strerror}.") from None
    drafted.written.append(target)
    drafted.set_aside.append(aside)


def _mark_as_draft(path: Path) -> None:
    data = (Document.read(path).data if path.exists() else None) or {}
    if data.get("draft") is True:
        return
    text = read_text(path) if path.exists() else ""
    if path.suffix.lower() == ".json" or re.search(r"^(\{|\.\.\.)", text, re.MULTILINE):
        text = f"{json.dumps(data | {'draft': True}, indent=2)}\n"
    else:
        text = re.sub(r"^draft *:.*\n?", "", text, flags=re.MULTILINE).rstrip("\n")
        text = f"{text}\ndraft: true  # Remove this line once you have checked the labels.\n".lstrip("\n")
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}.") from None
