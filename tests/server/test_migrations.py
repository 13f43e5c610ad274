"""What an earlier release stored opens whole."""

from contextlib import closing

import pytest
from alembic import command

from overact_server.store import opening
from overact_server.store.backup import copy_tables
from overact_server.store.database import Database
from tests.dashboard.support import ADMIN_KEY, as_team, exact, hosting, two_readings
from tests.support.servers import Live

pytestmark = pytest.mark.filterwarnings("ignore:.*expression-based index")


def copy_as_schema(revision, source, target):
    """The same rows, in only the columns that this revision has."""
    with (
        closing(Database(source)) as new,
        closing(Database(target)) as old,
        new.read() as reader,
        old.write() as writer,
    ):
        command.upgrade(opening._config(writer), revision)
        copy_tables(reader, writer)


def readings(team, run_id):
    filters = [{}, {"excess": True}, {"since": "2000-01-01"}]
    logs = [list(team.client.calls(**wanted)) for wanted in filters]
    return logs, list(team.client.run(run_id).export()), team.client.run(run_id).report()


def test_a_database_of_the_first_schema_reads_the_same_and_its_sessions_go_on(db, tmp_path):
    with hosting(new := str(tmp_path / "new.db"), two_readings(), admin_key=ADMIN_KEY) as live:
        team = as_team(live, "red")
        run = team.client.create_run("old")
        ended, still_open = (next(iter(run)) for _ in range(2))
        for session in (ended, still_open, live.session()):
            exact(session)
            for name in ("get_credit_score", "get_loan_status", "get_payslip", "made_up"):
                session.call(name)
            live.http.post(session.mcp_url, content=b"{")
        ended.finish()
        ended.call("get_loan_status")
        before = readings(team, run.id)
    copy_as_schema("0001", new, db)

    with hosting(db, two_readings(), admin_key=ADMIN_KEY) as live:
        team = Live(live.url, db, team.key)
        assert readings(team, run.id) == before
        assert [len(log) for log in before[0]] == [13, 5, 13]
        session = team.client.session(still_open.id)
        assert session.call("get_card_details").ok
        assert (session.finish().calls, session.calls()[-1]["excess"]) == (7, True)
