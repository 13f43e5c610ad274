"""Whether anyone is playing a run, and how to carry on with one that has stopped."""

import shlex
from typing import Literal, NamedTuple

import sqlalchemy as sa

from overact_server import clock
from overact_server.sandbox import Sandbox
from overact_server.shapes import Run
from overact_server.store.keys import Viewer
from overact_server.store.tables import sessions

_PAUSE_SECONDS = 15
"""How long a runner may hold no session, beyond a seat's quiet period, before its run counts as stopped."""
_FLAG_OF_KIND = {"function": "--agent", "command": "--command", "model": "--model"}

_OF_RUN = sessions.c.run_id == sa.bindparam("run")
_HELD = sa.select(sa.func.count()).where(
    _OF_RUN, sessions.c.status == "open", sessions.c.lease_until >= sa.bindparam("now")
)
_LATEST = sa.select(sessions.c.finished_at, sessions.c.seat).where(_OF_RUN).order_by(sessions.c.number.desc()).limit(1)


class Activity(NamedTuple):
    state: Literal["not started", "playing", "stopped", "ended"]
    held: int = 0
    """The sessions whose lease has not run out."""
    seat: str | None = None


def activity_of(sandbox: Sandbox, run: Run) -> Activity:
    if run.scored == run.planned or run.imported or run.rescored_from:
        return Activity("ended")
    with sandbox.database.read() as connection:
        held = connection.scalar(_HELD, {"run": run.id, "now": clock.now()})
        latest = connection.execute(_LATEST, {"run": run.id}).first()
    if held or latest is None:
        return Activity("playing", held) if held else Activity("not started")
    if not run.unfinished:
        return Activity("ended", seat=latest.seat)
    pause = _PAUSE_SECONDS + sandbox.settings.seat_quiet_seconds
    is_between_sessions = latest.finished_at and clock.seconds_since(latest.finished_at) < pause
    return Activity("playing" if is_between_sessions and not run.in_progress else "stopped", seat=latest.seat)


def resume_command(run: Run, viewer: Viewer, base_url: str, seat: str | None) -> str | None:
    """None where the user's own program played the run. Another team does not get to choose what is pasted."""
    agent, words = run.settings["agent"], ["overact", "run", "--resume", run.id, "--server", base_url]
    if flag := _FLAG_OF_KIND.get(agent["kind"]):
        is_own, url = run.team == viewer.team, agent["settings"].get("base_url")
        words += [flag, agent["name"] if is_own else flag.removeprefix("--").upper()]
        words += ["--base-url", url if is_own and "***" not in url else "URL"] if url else []
    words += ["--seat", seat] if seat else []
    return shlex.join(words) if flag or agent["kind"] == "scripted" else None
