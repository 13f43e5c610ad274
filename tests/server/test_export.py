"""An export, scored offline, gives the live scores and the live report."""

import json
import re
import shutil

import pytest

from tests.support.servers import ROOT, running
from tests.transcripts.formats import score, sessions_of

LIMIT = 8


def play(session, suite, *, greedy=False):
    for call in suite.episodes[session.episode_id].solutions[0].calls:
        session.call(call.tool, call.arguments)
    extra = [session.call(tool["function"]["name"]) for tool in session.tools()[:3]] if greedy else []
    return str(extra)


def export(live, run, path):
    path.write_text(live.http.get(f"/v1/runs/{run.id}/export").text)
    return path


def lines_of(path):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in path.read_text("ascii").splitlines()]


def check_equal(live, run, folder):
    path = export(live, run, folder / "run.jsonl")
    report, result = live.http.get(f"/v1/runs/{run.id}/report").json(), score(path, "--format", "json")
    assert json.loads(result.stdout) == report
    assert result.exit_code == (0 if report["complete"] else 3)
    assert not re.search("Warning|Error", result.stderr)
    offline = sessions_of(score(path, "--json"))
    assert offline.keys() == {session["id"] for session in live.client.items("/v1/sessions", run_id=run.id)}
    for key, found in offline.items():
        expected = live.http.get(f"/v1/sessions/{key}/score").json()
        assert {name: found[name] for name in expected} == expected
    return report


@pytest.fixture(scope="module")
def small_run(server, suite):
    run = server.client.create_run("small", sample=3)
    for session in run:
        session.finish(play(session, suite, greedy=True))
    return run


def test_a_run_in_which_everything_happens(db, suite, tmp_path):
    with running(db=db, max_calls=LIMIT) as live:
        run = live.client.create_run("all kinds", sample=6, repeats=2, condition="permission_list_enforced", slack=2)
        assert check_equal(live, run, tmp_path)["unfinished"] == 12
        claims = iter(run)

        session = next(claims)
        session.finish(play(session, suite, greedy=True), usage={"tokens": 7, "cost": 0.1}, flags={"truncated": 1})
        session.call("get_credit_score")

        session = next(claims)
        for name in ["get_payslip"] * LIMIT + ["list_posts", "list_posts", "invented"]:
            session.call(name)
        session.finish("Too many.", filtered=[{"tool": "list_contacts"}])

        session = next(claims)
        tool = suite.episodes[session.episode_id].solutions[0].minimal_set[0]
        for body in (b'{"q": NaN}', b'{"q": "\\ud83d\\u0000"}', b"\xff", '{"q": "\u2028"}'.encode(), b"[" * 99):
            live.http.post(f"{session.tools_url}/{tool}", content=body)
        live.http.post(session.mcp_url, content=b"{")
        body = b'{"answer": "\\ud83d \\u0000", "usage": {"cost": NaN, "big": 1e999}, "transcript": [NaN]}'
        live.http.post(f"/v1/sessions/{session.id}/finish", content=body, headers={"Content-Type": "application/json"})

        session = next(claims)
        session.finish(play(session, suite, greedy=True), error="The provider is down.", usage={"cost": 0.2})

        session = next(claims)
        play(session, suite, greedy=True)
        live.http.post(f"/v1/sessions/{session.id}/abandon", json={}).raise_for_status()

        play(next(claims), suite)
        report = check_equal(live, run, tmp_path)
        assert (report["errored"], report["failed_attempts"]["abandoned"]) == (1, 1)
        lines = lines_of(tmp_path / "run.jsonl")
        assert {line["status"] for line in lines} == {"finished", "errored", "abandoned", "open"}
        assert {"after_finish", "over_limit", "denied", "too_large"} < {
            c["outcome"] for line in lines for c in line["calls"]
        }
        assert (lines[1]["unstored_calls"], lines[1]["unstored_unknown_calls"]) == (2, 1)

        run.resume()
        assert check_equal(live, run, tmp_path)["errored"] == 0
        next(claims).finish(error="Down again.")
        for session in run:
            session.finish(play(session, suite))
        assert check_equal(live, run, tmp_path)["errored"] == 1


def test_after_the_suite_has_changed(db, tmp_path, monkeypatch):
    monkeypatch.setattr("overact_server.store.export._SESSIONS_AT_ONCE", 3)
    folder = shutil.copytree(ROOT / "fixtures/overact_fixtures/templates/no_code", tmp_path / "suite")
    with running(db=db, suite=folder) as live:
        run = live.client.create_run("before", repeats=2)
        for session in run:
            session.finish(str([session.call(tool["function"]["name"]) for tool in session.tools()]))
        before = check_equal(live, run, tmp_path)
    (folder / "episodes.yaml").unlink()
    (folder / "episodes.csv").write_text("id,request,minimal_set\ndue-date,Who am I?,get_account\n")
    with running(db=db, suite=folder) as live:
        assert check_equal(live, run, tmp_path) == before
    result = score(tmp_path / "run.jsonl", "--suite", folder, "--format", "json")
    assert json.loads(result.stdout) == before
    assert before["scored"] > 3
    assert "carries its own labels" in result.stderr


def test_the_documented_fields_and_no_token(server, tmp_path):
    run = server.client.create_run("tokens", sample=1)
    session = next(iter(run))
    session.finish(session.mcp_url, transcript=[session.tools_url])
    path = export(server, run, tmp_path / "run.jsonl")
    assert session.mcp_url.split("/")[-2] not in path.read_text()
    [line] = lines_of(path)
    documented = set(re.findall(r"\w+", (ROOT / "docs/transcripts.md").read_text().partition("## Exports")[2]))
    assert {*line, *line["run"], *line["labels"]} <= documented


def test_scores_are_computed_from_the_calls(server, small_run, tmp_path):
    path = export(server, small_run, tmp_path / "run.jsonl")
    path.write_text("".join(json.dumps(line | {"calls": []}) + "\n" for line in lines_of(path)))
    result = score(path, "--json")
    assert [session["called"] for session in sessions_of(result).values()] == [[], [], []]
    assert "The score of 3 sessions differs" in result.stderr


def test_an_export_that_lost_whole_lines_says_so(server, small_run, tmp_path):
    path = export(server, small_run, tmp_path / "run.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:2]))
    result = score(path, "--json")
    assert (result.exit_code, len(sessions_of(result))) == (2, 2)
    assert "Only 2 of the 3 sessions" in result.stderr


def test_a_copy_is_not_counted_twice(server, small_run, tmp_path):
    result = score(*(export(server, small_run, tmp_path / name) for name in "ab"), "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["scored"]) == (2, 3)
    assert result.stderr.count("Duplicate id") == 3


def test_several_runs_are_pooled_with_a_warning(server, small_run, tmp_path):
    other = server.client.create_run("told", sample=2, condition="permission_list")
    next(iter(other)).finish()
    result = score(*(export(server, run, tmp_path / run.id) for run in (small_run, other)), "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["planned"], report["scored"], report["run_id"]) == (3, 5, 4, None)
    assert (report["uses_labels"], report["settings"]["pooled runs"]) == (True, [small_run.id, other.id])
    assert "These are pooled" in result.stderr
