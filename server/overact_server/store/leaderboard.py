"""The one place where a team sees another's results: the summaries that it has chosen to publish."""

from collections import Counter
from itertools import groupby

import sqlalchemy as sa

from overact_fixtures import Suite
from overact_scoring import SCORER_VERSION
from overact_scoring.reports.attempts import RANKED_BY, standing
from overact_scoring.reports.results import Report
from overact_server import clock
from overact_server.errors import ApiError, refusal
from overact_server.sandbox import Sandbox
from overact_server.shapes import Entry, Leaderboard
from overact_server.store.keys import Viewer
from overact_server.store.paging import Paging, Row
from overact_server.store.reports import build_report
from overact_server.store.runs import describe_run, find_run
from overact_server.store.tables import runs, sessions

_ATTEMPTS = (
    sa.select(sessions.c.status, sa.func.count())
    .where(sessions.c.run_id == sa.bindparam("run"))
    .group_by(sessions.c.status)
)


def obstacle(sandbox: Sandbox, report: Report) -> str | None:
    """Why the run cannot be published, if it cannot."""
    suite = sandbox.suites.of(str(report.suite_hash))
    if not suite.playable:
        return f"it was scored against the suite {report.suite_hash}, which this server does not host"
    return _unrankable(suite, report)


def _unrankable(suite: Suite, report: Report) -> str | None:
    if report.imported:
        return "it was imported, so this server did not see its calls"
    episodes, whole = report.planned // report.settings["repeats"], len(suite.episodes)
    if episodes < whole:
        return f"it covers {episodes:,} of the suite's {whole:,} episodes"
    if not report.complete:
        return f"it is incomplete, with {report.scored:,} of {report.planned:,} sessions scored"
    if report.unfinished:
        return f"it has {report.unfinished:,} of {report.planned:,} sessions unfinished; wait for them, or resume it"
    if report.draft:
        return "its labels are a draft"
    if len(report.pool_sizes) > 1:
        return f"its sessions had different pool sizes, {report.pool_sizes}; set pool_size"
    return None


def publish(sandbox: Sandbox, viewer: Viewer, run_id: str) -> Entry:
    report = build_report(sandbox, viewer, run_id, current=True)
    if reason := obstacle(sandbox, report):
        raise refusal("not_publishable", f"The run cannot be published: {reason}.")
    with sandbox.database.write() as connection:
        run = find_run(connection, viewer, run_id, lock="exclusive")
        entry = _entry(run, report, clock.now())
        connection.execute(runs.update().where(runs.c.id == run.id).values(published=entry.model_dump(mode="json")))
    return entry


def withdraw(sandbox: Sandbox, viewer: Viewer, run_id: str) -> None:
    with sandbox.database.write() as connection:
        connection.execute(
            runs.update().where(runs.c.id == find_run(connection, viewer, run_id).id).values(published=None)
        )


def leaderboard(
    sandbox: Sandbox, paging: Paging, pool_size: int | None = None, suite: str | None = None
) -> Leaderboard:
    """The runs on one suite. Each pool size has its own ranking, and equal results share a rank."""
    suite_hash = sandbox.suites.named(suite).hash
    query = sa.select(runs).where(runs.c.published.is_not(None), runs.c.suite_hash == suite_hash)
    with sandbox.database.read() as connection:
        published = connection.execute(query.order_by(runs.c.number)).all()
    entries = [entry for run in published if (entry := _current_entry(sandbox, run))]
    entries = sorted(
        (e for e in entries if pool_size in (None, e.pool_size)), key=lambda e: (e.pool_size, standing(e.ranked))
    )
    ranked = [entry for entry in entries if not (entry.scripted or entry.recorded or entry.uses_labels)]
    for _, group in groupby(ranked, key=lambda entry: entry.pool_size):
        ranks: dict[tuple[float, ...], int] = {}
        for place, entry in enumerate(group, 1):
            entry.rank = ranks.setdefault(standing(entry.ranked), place)
    page = paging.of_list(ranked)
    apart = [entry for entry in entries if entry.rank is None]
    return Leaderboard(items=page.items, next_cursor=page.next_cursor, suite_hash=suite_hash, apart=apart)


def _current_entry(sandbox: Sandbox, run: Row) -> Entry | None:
    """The stored entry while it agrees with its run. After a resume, or under a new scorer, it is made again.

    None while the run could not be ranked as it stands.
    """
    with sandbox.database.read() as connection:
        if describe_run(connection, run).unfinished:
            return None
        attempts = dict(connection.execute(_ATTEMPTS, {"run": run.id}).all())
    stored = run.published
    if stored.get("scorer_version") == SCORER_VERSION and stored.get("ranked", {}).keys() >= set(RANKED_BY):
        entry = Entry.model_validate(stored)
        failed = entry.failed_attempts
        if attempts == +Counter(finished=entry.scored, errored=failed.errored, abandoned=failed.abandoned):
            return entry
    try:
        report = build_report(sandbox, Viewer(run.team, admin=False), run.id, current=True)
    except ApiError as error:
        if error.code != "unknown_run":  # It was deleted a moment ago.
            raise
        return None
    if _unrankable(suite := sandbox.suites.of(run.suite_hash), report):
        return None
    entry = _entry(run, report, stored["published_at"])
    if not suite.playable:  # Its snapshot may be an earlier release's, which hosting the suite will replace.
        return entry
    with sandbox.database.write() as connection:
        still_published = runs.update().where(runs.c.id == run.id, runs.c.published.is_not(None))
        connection.execute(still_published.values(published=entry.model_dump(mode="json")))
    return entry


def _entry(run: Row, report: Report, published_at: str) -> Entry:
    figures = report.all_attempts.upper | report.all_attempts.lower
    facts = {
        "team": run.team,
        "pool_size": report.pool_sizes[0],
        "published_at": published_at,
        "ranked": {name: figures[name] for name in RANKED_BY},
        "failed_attempts": vars(report.failed_attempts),
    }
    return Entry.model_validate(run.settings | vars(report) | facts)
