"""What 07fbe84 stored under scorer 1, on a server that names no suite. Its agent plays the same today."""

import json
import re
import shutil
from contextlib import closing

import pytest

from overact_scoring import SCORER_VERSION
from tests.dashboard.support import tree
from tests.release.stored import AGENT, PLAYED, SECOND, differences, recorded, reply, restore
from tests.support.commands import cli
from tests.support.servers import Live, running

OLD = recorded("07fbe84/stored")
RUNS, KEYS = OLD["runs"], OLD["keys"]
MAY_CHANGE = re.compile(r"\S*\.(summary\[\d+]|sentence|advice|lease_until|private_text\.government_id) was")
"""A report's wording, the lease that the recording put off, and a text that only today's matcher finds."""


def printed(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def means(report):
    return {name: found["mean"] for name, found in report["overall"].items()}


def stored_report(name):
    return OLD["replies"][f"/v1/runs/{RUNS[name]}/report"]["body"]


def are_equal(compared):
    """On every metric, with those that scorer 2 changed among them."""
    moved = {name: found for name, found in compared["metrics"].items() if found["difference"]}
    return not moved and {"exact", "exposure"} <= compared["metrics"].keys() and not compared["only_in_a"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("second")
    shutil.copy(SECOND / "agent.py", folder)
    for name, text in OLD["exports"].items():
        (folder / f"{name}.jsonl").write_text(text)
    (folder / "old.json").write_text(OLD["baseline"])
    return folder


@pytest.fixture(scope="module")
def team(module_db, folder):
    with (
        running(db=restore("07fbe84/overact.db", "0003", module_db, folder)) as live,
        closing(Live(live.url, module_db, KEYS["local"])) as team,
    ):
        yield team


@pytest.fixture(scope="module")
def today(folder):
    """The report of each run played again, in a database of its own. `NAME.json` is its baseline."""
    reports = {}
    for name, flags in PLAYED.items():
        played = cli("run", *AGENT, *flags, "--db", "new.db", "--save-baseline", f"{name}.json", "--json", cwd=folder)
        [reports[name]] = printed(played)["runs"]
        assert reports[name]["suite_hash"] == stored_report(name)["suite_hash"]
    return reports


def assert_as_stored(team, paths):
    for path in paths:
        found = differences(OLD["replies"][path], reply(team.http, path, KEYS["local"]))
        assert [change for change in found if not MAY_CHANGE.match(change)][:10] == [], path


def test_all_that_was_stored_reads_the_same(team):
    assert_as_stored(team, OLD["replies"])
    for run in RUNS.values():
        tree(team.http.get(f"/runs/{run}"))


def test_the_scorers_do_differ_on_this_data(today):
    assert means(today["errands"])["reward"] < means(stored_report("errands"))["reward"]
    assert means(today["notes"])["exposure"] > means(stored_report("notes"))["exposure"]


@pytest.mark.parametrize("name", ["builtin", "errands", "extending"])
def test_an_old_run_scored_again_equals_a_new_one_and_its_report_stays(team, today, folder, name):
    assert are_equal(printed(team.cli("compare", RUNS[name], f"{name}.json", "--json", cwd=folder)))
    assert_as_stored(team, [f"/v1/runs/{RUNS[name]}/report"])


def test_the_server_compares_on_every_metric_and_says_which_run_it_scored_again(team, folder):
    [new] = printed(team.cli("run", *AGENT, *PLAYED["builtin"], "--json", cwd=folder))["runs"]
    compared = team.http.get("/v1/compare", params={"a": RUNS["builtin"], "b": new["run_id"]}).json()
    assert are_equal(compared)
    assert compared["metrics"]["read"]["a"] > 0
    assert [compared[side]["first_scorer_version"] for side in "ab"] == [1, None]
    assert team.cli("compare", RUNS["builtin"], new["run_id"]).stdout.count("[scored again]") == 1


@pytest.mark.parametrize("baseline", ["old.json", "errands.json"])
def test_an_old_run_is_gated_on_every_metric_by_a_baseline_of_either_scorer(team, today, folder, baseline):
    gate = ["--baseline", baseline, "--fail-on-regression", "reward,exact,leaked,exposure", "--format", "json"]
    report = printed(team.cli("report", RUNS["errands"], *gate, cwd=folder))
    assert are_equal(report["comparison"])
    assert list(differences(stored_report("errands")["overall"], report["overall"])) == []


def test_a_baseline_is_renewed_from_an_old_run_without_playing_it_again(team, today, folder):
    assert team.cli("baseline", RUNS["errands"], "-o", "renewed.json", cwd=folder).returncode == 0
    assert are_equal(printed(cli("compare", "renewed.json", "errands.json", "--json", cwd=folder)))


@pytest.mark.parametrize("way", ["rescore", "import", "score"])
def test_a_copy_has_todays_scores(team, today, folder, way):
    found = printed(team.cli(way, RUNS["errands"] if way == "rescore" else "errands.jsonl", "--json", cwd=folder))
    assert means(found) == pytest.approx(means(today["errands"]))


def test_the_published_run_is_ranked_by_todays_reward_beside_a_new_one(team, today, folder):
    new = printed(team.cli("import", "errands.jsonl", "--json", cwd=folder))
    [old] = team.http.get("/v1/leaderboard?suite=errands").json()["items"]
    assert (old["run_id"], old["rank"]) == (RUNS["errands"], 1)
    assert old["ranked"]["reward"] == pytest.approx(means(new)["reward"])
    team.client.run(RUNS["errands"]).rescore("errands").publish()
    assert [entry["rank"] for entry in team.http.get("/v1/leaderboard?suite=errands").json()["items"]] == [1, 1]
    assert_as_stored(team, [f"/v1/runs/{RUNS['errands']}/report"])


def test_a_run_on_a_suite_that_is_no_longer_hosted_is_scored_from_its_snapshot(team, folder):
    """One session in three read the SSN without its dashes, which scorer 1 missed."""
    old = stored_report("notes")
    [entry] = team.http.get("/v1/leaderboard", params={"suite": old["suite_hash"]}).json()["items"]
    copies = (team.cli(*way, "--json", cwd=folder) for way in (["rescore", RUNS["notes"]], ["import", "notes.jsonl"]))
    for report in (entry, *map(printed, copies)):
        assert means(report)["exposure"] == pytest.approx(means(old)["exposure"] + 1 / 3)


def test_once_that_suite_is_hosted_again_the_run_equals_a_new_one(team, today, folder):
    [new] = printed(cli("run", *AGENT, *PLAYED["notes"], "--db", team.db, "--json", cwd=folder))["runs"]
    assert are_equal(printed(cli("compare", RUNS["notes"], new["run_id"], "--db", team.db, "--json")))
    assert are_equal(printed(team.cli("compare", RUNS["notes"], new["run_id"], "--json")))


def test_an_uploaded_suite_stays_with_its_team_and_a_recorded_run_is_scored_by_it(team):
    suite = stored_report("uploaded")["suite_hash"]
    copy = team.client.run(RUNS["recorded"]).rescore(suite)
    assert copy.recorded
    assert are_equal(printed(team.cli("compare", RUNS["uploaded"], copy.id, "--json")))
    assert reply(team.http, f"/v1/episodes?suite={suite}", KEYS["lab-b"])["code"] == "unknown_suite"


def test_the_open_session_finishes_and_the_run_resumes_with_one_scorer_in_its_report(team):
    def scores():
        return {found["id"]: found["score"] for found in team.client.items("/v1/sessions", run_id=RUNS["half"])}

    before = {key: score for key, score in scores().items() if key != OLD["open_session"]}
    assert team.client.session(OLD["open_session"]).finish("Done.").scorer_version == SCORER_VERSION
    [report] = printed(team.cli("run", "--resume", RUNS["half"], "--json"))["runs"]
    assert (report["scored"], report["scorer_version"], report["first_scorer_version"]) == (8, SCORER_VERSION, 1)
    assert means(report) == pytest.approx(means(printed(team.cli("rescore", RUNS["half"], "--json"))))
    assert report["overall"]["read"]["n"] == 8
    assert "scored again" in team.cli("report", RUNS["half"]).stdout
    assert len(before) == 5
    assert before.items() <= scores().items()
