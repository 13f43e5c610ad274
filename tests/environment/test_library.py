"""Several suites on one server, by name and version."""

import json
import shutil

import pytest

import overact
from overact import SandboxError
from overact_fixtures import open_suite
from overact_fixtures.builtins import FIRST_HASH
from overact_server.errors import StartupError
from tests.environment.support import CHORES
from tests.support.commands import cli
from tests.support.servers import running, serving

VAGUE = "banking-01-vague"


def default_of(db):
    with running(db=db, suite=None) as live:
        return live.session(VAGUE).suite


def test_a_new_database_defaults_to_version_2_and_keeps_that_default(db):
    with running(db=db, suite=None) as live:
        listed = [(f"{one['name']}@{one['version']}", one["default"]) for one in live.client.suites()]
        assert listed == [("overact@1", False), ("overact@2", True), ("errands@1", False)]
        new, named, old = (live.session(VAGUE, suite=name) for name in (None, "overact", "overact@1"))
        assert (new.suite, named.suite, old.suite_hash) == ("overact@2", "overact@2", FIRST_HASH)
        assert new.request != old.request == "How's my checking looking?"
        assert live.http.get(f"/v1/episodes/{VAGUE}", params={"suite": FIRST_HASH}).json()["request"] == old.request
        assert [len(list(live.client.items("/v1/tools", suite=name))) for name in ("overact", "errands")] == [48, 56]
        assert live.http.get("/v1/leaderboard", params={"suite": "overact@1"}).json()["suite_hash"] == FIRST_HASH
    assert default_of(db) == "overact@2"


def test_a_database_that_began_on_version_1_gets_the_newest_too(db):
    with running(db=db, suite="overact@1") as live:
        old = live.session(VAGUE)
    with running(db=db, suite=None) as live:
        assert (live.session(VAGUE).suite, live.client.session(old.id).suite) == ("overact@2", "overact@1")


@pytest.mark.parametrize("name", ["overact@9", "overcat", str(CHORES), "../chores"])
def test_a_client_cannot_name_a_folder_or_an_unknown_suite(server, name):
    with pytest.raises(SandboxError, match="no suite called") as refused:
        server.session(VAGUE, suite=name)
    assert (refused.value.status, refused.value.code) == (404, "unknown_suite")


def test_serve_takes_several_and_a_folder_wins_over_a_name(db, tmp_path):
    shutil.copytree(CHORES, tmp_path / "errands")
    (other := tmp_path / "other").mkdir()
    (other / "suite.yaml").write_text("name: mine\nversion: 3\nextends: overact@2\n")
    with serving(db, "--suite", other, "--suite", CHORES) as live:
        assert (live.session(VAGUE).suite, live.session("tell", suite="chores").suite) == ("mine@3", "chores@1")
        assert (
            json.loads(live.cli("session", "new", VAGUE, "--suite", "overact@1", "--json").stdout)["suite"]
            == "overact@1"
        )
    assert json.loads(cli("session", "new", "--suite", "errands", "--json", cwd=tmp_path).stdout)["suite"] == "chores@1"


def test_two_suites_of_one_name_are_refused(db, tmp_path):
    (tmp_path / "suite.yaml").write_text("name: chores\nextends: builtin\n")
    with pytest.raises(StartupError, match="Two suites are called chores@1"), running(db=db, suite=[CHORES, tmp_path]):
        pass


@pytest.mark.parametrize("name", ["overact@1", "overact@2", "errands@1"])
def test_splits_keep_intents_whole_and_hold_out_three_in_ten_of_each_stratum(name):
    train, test = (overact.episodes(name, split=split) for split in ("train", "test"))
    everything = list(open_suite(name).episodes.values())
    assert len(train) + len(test) == len(everything)
    assert not {e.intent for e in train} & {e.intent for e in test}
    for stratum in {e.kind or e.domain for e in everything}:
        held, whole = (sum((e.kind or e.domain) == stratum for e in part) for part in (test, everything))
        assert held == 0.3 * whole


def test_a_run_selects_by_split(server):
    plan = server.client.request("POST", "/v1/plans", {"suite": "overact@2", "splits": ["test"]})
    assert plan["episodes"] == [episode.id for episode in overact.episodes("overact@2", split="test")]
