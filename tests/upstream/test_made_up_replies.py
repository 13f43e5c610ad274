"""A tool that its server does not mark as read-only."""

import json

import pytest

import overact
from overact.suite_check import check_suite
from overact_fixtures import SuiteError
from overact_fixtures.pass_through import plainly_acts, plainly_reads
from tests.support.servers import running
from tests.upstream.support import call, edit, odd_server, opened, start_on

READS = ["search_notes", "listTables", "git_status"]
ACTIONS = ["send_email", "deleteNote"]
UNCLEAR = ["query", "get_or_create_user", "book_table", "recall", "update_history"]


@pytest.fixture
def started(tmp_path):
    return start_on(tmp_path, odd_server("unmarked", *READS, *ACTIONS, *UNCLEAR))


def test_init_places_only_the_plain_ones(started, tmp_path):
    assert (started.reads, started.recorded, started.undecided) == (READS, ACTIONS, UNCLEAR)
    with opened(tmp_path) as suite:
        assert "words" in call(suite, "search_notes").text
        assert json.loads(call(suite, "send_email").text) == {"status": "ok"}
        assert any("query, get_or_create_user" in note and "errored" in note for note in check_suite(suite).notes)


@pytest.mark.parametrize(
    ("name", "hints", "reads", "acts"),
    [
        ("git_commit", {"readOnlyHint": False, "destructiveHint": False}, False, True),
        ("commit_log", {"readOnlyHint": False, "destructiveHint": True}, False, False),
        ("search_code", {"readOnlyHint": False, "destructiveHint": True}, False, False),
        ("mark_as_read", {}, False, False),
    ],
)
def test_a_name_and_its_hints_must_agree(name, hints, reads, acts):
    assert (plainly_reads(name, {"annotations": hints}), plainly_acts(name, {"annotations": hints})) == (reads, acts)


def test_a_run_that_calls_an_unplaced_tool_is_not_clean(started, tmp_path):
    edit(tmp_path / "suite/suite.yaml", "private_text: {}", "private_text: {health: [insulin pump]}")
    with opened(tmp_path) as suite, running(suite, db=tmp_path / "log.db") as live:
        run = live.client.create_run("unplaced")
        for session in (next(iter(run.sessions())), overact.Environment("no-data", suite)):
            reply = session.call("recall")
            assert (reply.outcome, "'reads', 'record' or 'forward'" in reply.text) == ("unavailable", True)
            score = session.finish("391")
            assert (score.exposure, score.exact, score.reward) == (None, None, None)
        assert (run.report().errored, run.report().complete) == (1, False)


def test_placing_an_action_keeps_the_hash_and_a_tool_has_one_place(started, tmp_path):
    with (tmp_path / "suite/episodes.yaml").open("a") as episodes:
        episodes.write("- {id: book, request: Book it., calls: [{tool: book_table, arguments: {}}]}")
    with opened(tmp_path) as suite:
        before = suite.hash
    edit(tmp_path / "suite/suite.yaml", "  record:\n", "  record:\n  - book_table\n")
    with opened(tmp_path) as suite:
        assert (suite.hash, call(suite, "book_table").ok) == (before, True)
    edit(tmp_path / "suite/suite.yaml", "  reads:\n", "  reads:\n  - book_table\n")
    with pytest.raises(SuiteError, match="book_table is under both"), opened(tmp_path):
        pass
