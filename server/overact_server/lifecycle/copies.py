"""New runs from calls that were already made: a run scored again by other labels, and an imported export.

Either way each session is scored from its calls, and no stored score is trusted.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, NamedTuple

from pydantic import ValidationError

from overact_environment import Case, raw_json
from overact_environment.environment import Overflow
from overact_environment.rescoring import CannotRescore, check_same_episode, suite_of_export
from overact_fixtures import Suite
from overact_fixtures.amendments import AMENDED
from overact_fixtures.manifest import Manifest
from overact_fixtures.snapshots import digest
from overact_scoring.trace import Call, Trace
from overact_scoring.transcripts.exports import FORMAT, Exported, ExportedSession, read_export
from overact_scoring.transcripts.shapes import Place, Unreadable
from overact_server.errors import refusal
from overact_server.lifecycle.sessions import SLOT_AFTER
from overact_server.sandbox import Sandbox
from overact_server.shapes import Rescore, Run, RunSettings
from overact_server.store import copies, runs, sessions
from overact_server.store.keys import Viewer
from overact_server.store.runs import describe_run, find_run

Json = dict[str, Any]

LONGEST_LINE = 32 * 1024 * 1024
MOST_VALUES_A_LINE = 2_000_000
_STILL_OPEN = "The session was still open when its run was copied."
_KEPT = (
    *("status", "position", "repeat", "attempt", "condition", "system_prompt", "offered", "permitted", "created_at"),
    *("finished_at", "answer", "error", "transcript", "usage", "filtered", "flags", "stderr", "turn", "exchanges"),
)


class _Played(NamedTuple):
    episode_id: str
    columns: Json
    overflow: Overflow
    lost: list[str | None]
    requeued: bool
    calls: Callable[[], Iterable[Json]]
    """As rows of the log. It is called twice: to score them, and to store them."""


def rescore_run(sandbox: Sandbox, viewer: Viewer, run_id: str, body: Rescore) -> Run:
    with sandbox.database.read() as connection:
        run = find_run(connection, viewer, run_id)
        sandbox.suites.forget(run.suite_hash)
        seen = sandbox.suites.get(connection, run.suite_hash)
        played = copies.played_episodes(connection, run.id)
    suite = sandbox.suites.named(body.suite, viewer) if body.snapshot is None else _uploaded(body.snapshot, body.data)
    try:
        for episode_id, offered in played.items():
            check_same_episode(seen, suite, episode_id, offered)
    except CannotRescore as error:
        raise refusal("not_rescorable", f"{run.id} cannot be scored by {suite.label}: {error}.") from None
    if body.snapshot is not None and suite.name == Manifest().name != seen.name:
        named = {"name": seen.name.removesuffix(AMENDED) + AMENDED, "version": seen.version}
        suite = Suite.from_snapshot(suite.snapshot | named, suite.hash)
    facts = runs.facts_of(run)
    row = runs.new_row(suite, run.team, body.name or run.name, run.planned, run.condition, run.settings)
    row["provenance"] |= {"imported": facts.imported, "rescored_from": facts.rescored_from or run.id}
    found = (
        _Played(
            old.episode_id,
            {name: getattr(old, name) for name in (*_KEPT, "enforced")},
            Overflow(**old.overflow or {}),
            lost,
            old.state == "queued" or old.attempts > old.attempt,
            partial(copies.stored_calls, sandbox.database, old.number, last),
        )
        for old, last, lost in copies.stored_sessions(sandbox.database, run.id)
    )
    return _copy(sandbox, viewer, row, suite, found)


def _uploaded(snapshot: Json, data: Any) -> Suite:
    """The hash is worked out here, so that nobody can store other labels under a known one."""
    with _whole("The snapshot"):
        suite = Suite.from_snapshot(snapshot, digest([snapshot, data]))
        _ = suite.catalogue, suite.labels, suite.facts
    return suite


def import_run(sandbox: Sandbox, viewer: Viewer, file: IO[bytes]) -> Run:
    """Reads the export twice. Nothing is stored until all of it has been checked."""
    lines = partial(_lines, file, sandbox.settings.max_json_depth + 16)
    first = next(lines(), None)
    if first is None:
        raise refusal("invalid_request", "The export is empty.")
    about = first.run
    with _whole("The export's run"):
        settings = RunSettings.model_validate(about.settings, extra="ignore").model_dump(exclude={"suite"})
    if not 0 <= about.planned <= sandbox.settings.max_planned_sessions:
        limit = f"{sandbox.settings.max_planned_sessions:,} (OVERACT_MAX_PLANNED_SESSIONS)"
        raise refusal("too_many_sessions", f"The export plans {about.planned:,} sessions; the limit is {limit}.")
    label = f"{about.suite_name}@{about.suite_version or 1}"
    known = sandbox.suites.seen_by(viewer, about.suite_hash or "", label)
    with _whole("The export's labels"):
        carried = suite_of_export(about, _sessions(lines(), first))
    suite = known or carried
    for key, episode in carried.episodes.items():
        if key not in suite.episodes or suite.episodes[key].request != episode.request:
            raise refusal("invalid_request", f"The export's episode {key[:200]} is not the one of {suite.label}.")
    condition = {"name": settings["condition"], "prompt": "", "uses_labels": about.uses_labels}
    row = runs.new_row(suite, viewer.team, about.name[:200], about.planned, condition, settings)
    row["provenance"] |= {"imported": True}
    return _copy(sandbox, viewer, row, suite, (_from_export(line.session) for line in lines() if line.session))


def _lines(file: IO[bytes], max_depth: int) -> Iterator[Exported]:
    file.seek(0)
    for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), b""), 1):
        if len(line) > LONGEST_LINE:
            raise refusal("too_large", f"Line {number} of the export is past the limit of {LONGEST_LINE:,} bytes.")
        if len(line) > MOST_VALUES_A_LINE and raw_json.has_more_values(line, MOST_VALUES_A_LINE):
            limit = f"{MOST_VALUES_A_LINE:,} JSON values"
            raise refusal("too_large", f"Line {number} of the export is past the limit of {limit}.")
        if not line.strip():
            continue
        try:
            data = raw_json.sanitise(raw_json.parse(line, max_depth))
            if not isinstance(data, dict) or data.get("format") != FORMAT:
                raise Unreadable("It is not a line of 'overact export'")
            yield read_export(data, Place("export", number))
        except (ValueError, Unreadable) as error:
            raise refusal("invalid_request", f"Line {number} of the export: {str(error).rstrip('.')}.") from None


def _sessions(lines: Iterable[Exported], first: Exported) -> Iterator[ExportedSession]:
    """Refuses an export with a session too few or too many, since leaving one out would flatter the run."""
    seen: set[str] = set()
    for line in lines:
        if line.run != first.run:
            raise refusal("invalid_request", f"Line {line.place.line} is from another export. Import one at a time.")
        if session := line.session:
            if session.id in seen or session.position is None or not 0 <= session.position < first.run.planned:
                raise refusal(
                    "invalid_request", f"Line {line.place.line} repeats a session, or has no place in its run."
                )
            seen.add(session.id)
            yield session
    if len(seen) != first.run.sessions:
        raise refusal("invalid_request", f"The export has {len(seen):,} of its {first.run.sessions:,} sessions.")


def _from_export(session: ExportedSession) -> _Played:
    rows = [
        {
            **call.model_dump(include={"tool", "outcome", "transport", "at", "raw_arguments", "turn"}),
            "arguments": None if call.arguments is None else raw_json.dump(call.arguments),
            "result": raw_json.dump(call.result),
            "guard": None if call.guard is None else raw_json.dump(call.guard),
        }
        for call in session.calls
    ]
    overflow = Overflow([], session.unstored_calls, session.unstored_unknown_calls)
    columns = session.model_dump(include=set(_KEPT)) | {"enforced": False}
    return _Played(session.episode_id, columns, overflow, session.lost_calls, session.requeued, lambda: rows)


def _copy(sandbox: Sandbox, viewer: Viewer, row: Json, suite: Suite, played: Iterable[_Played]) -> Run:
    with sandbox.database.write(serial=True) as connection:
        sandbox.suites.store(connection, suite)
        run = runs.insert_run(connection, row)
    try:
        writer = copies.Writer(sandbox.database, run)
        with _whole("The labels"):
            for session in played:
                _write(writer, suite, session, run.settings.get("guard"))
        writer.flush()
    except BaseException:
        runs.delete_run(sandbox, viewer, run.id)
        raise
    with sandbox.database.read() as connection:
        return describe_run(connection, run)


def _write(writer: copies.Writer, suite: Suite, played: _Played, policy: Json | None) -> None:
    columns = dict(played.columns)
    if was_open := columns["status"] == "open":
        columns |= {"status": "abandoned", "error": _STILL_OPEN, "finished_at": columns["created_at"]}
    case = Case(suite, suite.episodes[played.episode_id], tuple(columns["offered"]), policy=policy)
    trace = Trace.of_session(
        case.episode.request,
        (sessions.call_of(*(row[name] for name in sessions.CALL_COLUMNS)) for row in played.calls()),
        columns["exchanges"] or (),
        columns["answer"],
        played.lost,
        (played.overflow.unstored_calls, played.overflow.unstored_unknown_calls),
    )
    score = case.score(trace)

    def marked(row: Json) -> Json:
        mark = case.mark_of(Call(row["tool"], row["outcome"], turn=row["turn"]), score.solution)
        return row | mark._asdict() | {"in_catalogue": row["tool"] in suite.tools}

    columns |= {"score": vars(score), "overflow": vars(played.overflow), "lost": [(tool, None) for tool in played.lost]}
    state = "queued" if played.requeued or was_open else SLOT_AFTER[columns["status"]]
    writer.add(sessions.new_row(case, columns["condition"]) | columns, state, map(marked, played.calls()))


@contextmanager
def _whole(what: str) -> Iterator[None]:
    """For data from outside, which may lack anything."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        cause = f"{'.'.join(map(str, problem['loc']))[:200]}: {problem['msg']}"
        raise refusal("invalid_request", f"{what} cannot be read: {cause}.") from None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise refusal(
            "invalid_request", f"{what} cannot be read: {type(error).__name__}: {str(error)[:200]}."
        ) from None
