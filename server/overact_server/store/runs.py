"""Runs' rows, and the slots of their planned sessions."""

import secrets
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import sqlalchemy as sa

from overact_fixtures import Suite
from overact_scoring import SCORER_VERSION
from overact_scoring.reports.results import RunFacts
from overact_scoring.reports.tally import is_complete
from overact_server import clock
from overact_server.errors import refusal
from overact_server.sandbox import Sandbox
from overact_server.shapes import Page, Run
from overact_server.store.database import Database
from overact_server.store.keys import Viewer
from overact_server.store.paging import PAGE_CHARACTERS, Paging, Row, size_of
from overact_server.store.tables import calls, runs, sessions, slots

_SLOTS_AT_ONCE = 2000
_ROWS_AT_ONCE = Paging(limit=200)
_SIZES = {
    sessions.c.number: size_of(sessions, "answer", "error", "transcript", "filtered", "stderr", "usage", "exchanges"),
    calls.c.id: size_of(calls, "raw_arguments", "arguments", "result"),
}
_BY_ID = sa.select(runs).where(runs.c.id == sa.bindparam("id"))
_LOCKS = {None: _BY_ID, "shared": _BY_ID.with_for_update(read=True), "exclusive": _BY_ID.with_for_update()}
_STATES = sa.select(slots.c.state, sa.func.count()).where(slots.c.run_id == sa.bindparam("id")).group_by(slots.c.state)


def new_row(
    suite: Suite, team: str, name: str, planned: int, condition: dict[str, Any], settings: dict[str, Any]
) -> dict[str, Any]:
    return {
        "id": f"run-{secrets.token_hex(5)}",
        "team": team,
        "name": name,
        "suite_name": suite.name,
        "suite_version": suite.version,
        "suite_hash": suite.hash,
        "scorer_version": SCORER_VERSION,
        "planned": planned,
        "created_at": clock.now(),
        "condition": condition,
        "settings": settings,
        "provenance": {"draft": suite.draft},
    }


def insert_run(connection: sa.Connection, row: dict[str, Any]) -> Row:
    return connection.execute(runs.insert().returning(runs), row).one()


def queue_slots(database: Database, run_id: str, episodes: Sequence[str], planned: int) -> None:
    """A few thousand at a time. The database copies all but the first repeat, which keeps each lock short."""
    first = [{"position": index, "episode_id": episode_id} for index, episode_id in enumerate(episodes)]
    queued = slots.insert().values(run_id=run_id, repeat=1, state="queued", attempts=0)
    for start in range(0, len(first), _SLOTS_AT_ONCE):
        with database.write() as connection:
            connection.execute(queued, first[start : start + _SLOTS_AT_ONCE])
    made = len(episodes)
    while more := min(made, planned - made, _SLOTS_AT_ONCE):
        source = made % len(episodes)
        more, step = min(more, made - source), made - source
        moved = {
            "position": slots.c.position + step,
            "repeat": slots.c.repeat + step // len(episodes),
        }
        copies = sa.select(*(moved.get(column.name, column) for column in slots.c))
        copies = copies.where(slots.c.run_id == run_id, slots.c.position.between(source, source + more - 1))
        with database.write() as connection:
            connection.execute(slots.insert().from_select(list(slots.c), copies))
        made += more


def requeue_errored(connection: sa.Connection, run_id: str) -> None:
    connection.execute(
        slots.update().where(slots.c.run_id == run_id, slots.c.state == "errored").values(state="queued")
    )


def find_run(connection: sa.Connection, viewer: Viewer, run_id: str, *, lock: str | None = None) -> Row:
    row = connection.execute(_LOCKS[lock], {"id": run_id}).first()
    if row is not None and (viewer.admin or row.team == viewer.team):
        return row
    recent = sa.select(runs.c.id, runs.c.name).where(viewer.sees(runs)).order_by(runs.c.number.desc()).limit(500)
    known = {text: run for run in reversed(connection.execute(recent).all()) for text in run}
    close = get_close_matches(run_id[:200], list(known), n=1, cutoff=0.7)
    hint = f"Did you mean '{known[close[0]].id}' ({known[close[0]].name})?" if close else "'overact runs' lists them."
    raise refusal("unknown_run", f"No run has the id '{run_id[:200]}'. {hint}")


def facts_of(run: Row) -> RunFacts:
    return RunFacts(
        run_id=run.id,
        name=run.name,
        suite_name=run.suite_name,
        suite_version=run.suite_version,
        suite_hash=run.suite_hash,
        scorer_version=run.scorer_version,
        scripted=run.settings["agent"]["kind"] == "scripted",
        uses_labels=run.condition["uses_labels"],
        recorded=run.settings["agent"]["kind"] == "recorded",
        settings=run.settings,
        **run.provenance or {},
    )


def describe_run(connection: sa.Connection, run: Row) -> Run:
    return _described(run, Counter(dict(connection.execute(_STATES, {"id": run.id}).all())))


def describe_new_run(run: Row) -> Run:
    return _described(run, Counter())


def _described(run: Row, states: Counter[str]) -> Run:
    progress = {
        "published": run.published is not None,
        "scored": states["scored"],
        "errored": states["errored"],
        "unfinished": run.planned - states["scored"] - states["errored"],
        "in_progress": states["leased"],
        "complete": is_complete(states["scored"], run.planned),
    }
    return Run.model_validate(run._asdict() | vars(facts_of(run)) | progress)


def list_runs(sandbox: Sandbox, viewer: Viewer, paging: Paging) -> Page[Run]:
    with sandbox.database.read() as connection:
        query, size = sa.select(runs).where(viewer.sees(runs)), size_of(runs, "settings", "condition")
        rows, cursor = paging.fetch(connection, query, runs.c.number, newest_first=True, size=size)
        return Page(items=[describe_run(connection, row) for row in rows], next_cursor=cursor)


def delete_run(sandbox: Sandbox, viewer: Viewer, run_id: str) -> None:
    """In short transactions. The slots go first, so a run that is partly deleted is neither complete nor playable."""
    with sandbox.database.write(serial=True) as connection:
        run = find_run(connection, viewer, run_id, lock="exclusive")
        connection.execute(runs.update().where(runs.c.id == run.id).values(published=None))
    for start in range(0, run.planned, _SLOTS_AT_ONCE):
        some = slots.c.position.between(start, start + _SLOTS_AT_ONCE - 1)
        with sandbox.database.write() as connection:
            find_run(connection, viewer, run_id, lock="exclusive")  # No claim is then under way.
            connection.execute(slots.delete().where(slots.c.run_id == run.id, some))
    for key, size in _SIZES.items():
        of_run = sa.select(key).where(key.table.c.run_id == run.id)
        while True:
            with sandbox.database.read() as connection:
                keys, _ = _ROWS_AT_ONCE.keys(connection, of_run, key, size, PAGE_CHARACTERS)
            if not keys:
                break
            with sandbox.database.write(serial=True) as connection:
                connection.execute(sa.delete(key.table).where(key.in_(keys)))
    with sandbox.database.write(serial=True) as connection:
        connection.execute(runs.delete().where(runs.c.id == run.id))
        sandbox.suites.drop_if_unused(connection, run.suite_hash)
