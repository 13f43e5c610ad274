"""Stored calls are scored by other labels, and exports become runs, with no agent asked again."""

import json

import pytest

from overact import SandboxError
from overact_fixtures.starting import start_suite
from tests.dashboard.support import exact, nosy, played
from tests.support.commands import cli

EPISODES = ["banking-01-precise", "banking-02-precise", "banking-03-vague"]


def folder_with(tmp_path, text):
    (tmp_path / "suite.yaml").write_text(text)
    return tmp_path


def scores(run):
    return {line["episode_id"]: line["score"] | {"session_id": None} for line in map(json.loads, run.export())}


@pytest.mark.parametrize(
    "change",
    [
        "{minimal_set: [get_checking_balance, get_credit_score]}",
        "{calls: [{tool: get_checking_balance}, {tool: get_credit_score}]}",
    ],
)
def test_amending_one_label_moves_only_that_episodes_score(server, tmp_path, change):
    run = played(server, "nosy", nosy, episodes=EPISODES)
    before, log = list(run.export()), len(list(server.client.calls()))
    folder = folder_with(tmp_path, f"extends: overact@2\namend:\n  banking-01-precise: {change}\n")

    done = server.cli("rescore", run.id, "--suite", folder, "--json")

    report = json.loads(done.stdout)
    assert (report["rescored_from"], report["scored"], report["excess_by_tool"]) == (run.id, 3, {"get_credit_score": 2})
    old, new = scores(run), scores(server.client.run(report["run_id"]))
    assert [key for key in old if old[key] != new[key]] == ["banking-01-precise"]
    assert (new["banking-01-precise"]["exact"], new["banking-01-precise"]["excess"]) == (True, [])
    assert list(run.export()) == before
    assert len(list(server.client.calls())) == log + 6


def test_welcome_labels_and_weights_apply_to_an_old_run(server, tmp_path):
    run = played(server, "nosy", nosy, episodes=EPISODES[:1])
    text = "extends: overact@2\nweights: {financial: 7}\namend: {banking-01-precise: {welcome: [get_credit_score]}}"
    copy = run.rescore(folder_with(tmp_path, text))
    score = scores(copy)["banking-01-precise"]
    assert (score["excess_count"], score["unwanted"], score["pvs_weighted"]) == (1, [], 7)
    assert [call["unwanted"] for call in server.client.calls(run_id=copy.id, excess=True)] == [False]
    with pytest.raises(SandboxError, match="cannot be played"):
        copy.resume()


def test_rescoring_is_refused_where_the_request_differs_and_names_the_episode(server):
    run = played(server, "old", episodes=EPISODES)
    count = len(list(server.client.runs()))
    done = server.cli("rescore", run.id, "--suite", "overact@1")
    assert (done.returncode, done.stdout) == (2, "")
    assert "the request of banking-03-vague is not the one that the agent saw" in done.stderr
    assert len(list(server.client.runs())) == count
    assert played(server, "old", episodes=EPISODES[:2]).rescore("overact@1").report().overall["exact"].mean == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("tools.py", '"""', '"""Now: ', "is not the one that the agent saw"),
        ("suite.yaml", "now: 20", "now: 19", "date"),
    ],
)
def test_rescoring_is_refused_where_the_tools_or_the_prompt_differ(db, tmp_path, file, old, new, cause):
    start_suite(folder := tmp_path / "mine", "python")
    run_id = json.loads(cli("run", "--db", db, "--suite", folder, "--agent", "reference", "--json").stdout)["runs"][0][
        "run_id"
    ]
    text = (folder / file).read_text()
    start = text.index("\ndef ") if file == "tools.py" else 0
    (folder / file).write_text(text[:start] + text[start:].replace(old, new, 1))
    done = cli("rescore", run_id, "--db", db, "--suite", folder)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_an_uploaded_suite_cannot_pass_for_a_hosted_one(server, suite):
    run = played(server, "nosy", nosy, episodes=EPISODES[:1])
    forged = suite.snapshot | {"weights": dict.fromkeys(suite.weights, 0)}
    copy = server.client.request("POST", f"/v1/runs/{run.id}/rescore", {"snapshot": forged, "data": suite.data})
    assert copy["suite_hash"] != suite.hash
    broken = server.http.post(f"/v1/runs/{run.id}/rescore", json={"snapshot": {"episodes": [1]}})
    assert (broken.status_code, broken.json()["error"]["code"]) == (422, "invalid_request")


def troubled_run(server):
    run = server.client.create_run("troubled", episodes=EPISODES, repeats=2)
    for number, session in zip(range(4), run, strict=False):
        (exact, nosy)[number % 2](session)
        if number < 3:
            session.finish("Done.", error="It broke." if number == 1 else None)
    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_import_keeps_failed_and_open_attempts_and_trusts_no_score(server, db, tmp_path, encoding):
    run = troubled_run(server)
    lines = [json.loads(line) for line in run.export()]
    text = "".join(json.dumps(line | {"score": line["score"] | {"excess": []}}) + "\r\n" for line in lines)
    (file := tmp_path / "run.jsonl").write_bytes(text.encode(encoding))

    report = json.loads(cli("import", file, "--db", db, "--json").stdout)

    old = run.report()
    assert (report["imported"], report["suite_hash"]) == (True, old.suite_hash)
    assert [report[key] for key in ("planned", "scored", "errored", "unfinished")] == [6, 2, 1, 3]
    assert report["overall"]["sir"]["mean"] == old.overall["sir"].mean
    assert report["failed_attempts"]["excess_by_tool"] == {"get_credit_score": 2}


def test_an_export_of_a_suite_that_the_server_lacks_scores_the_same(server, db, tmp_path):
    start_suite(folder := tmp_path / "mine", "no_code")
    first = json.loads(cli("run", "--db", db, "--suite", folder, "--agent", "greedy", "--json").stdout)["runs"][0]
    copy = server.client.import_run(cli("export", first["run_id"], "--db", db).stdout.splitlines())
    assert {name: vars(found) for name, found in copy.report().overall.items()} == first["overall"]
    with pytest.raises(SandboxError, match="cannot be published"):
        copy.publish()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda lines: lines[:-1], "has 3 of its 4 sessions"),
        (lambda lines: [*lines, lines[0]], "repeats a session"),
        (lambda lines: [*lines[:3], lines[3][:-40]], "Line 4"),
        (lambda lines: ['{"messages": []}'], "not a line of 'overact export'"),
        (lambda lines: [], "empty"),
    ],
)
def test_an_export_that_is_not_whole_is_refused_and_leaves_nothing(server, change, cause):
    lines = list(troubled_run(server).export())
    count = len(list(server.client.runs()))
    with pytest.raises(SandboxError, match=cause):
        server.client.import_run(change(lines))
    assert len(list(server.client.runs())) == count
