"""`overact reproduce` on a user's own model or function."""

import json
import re

from tests.models.scripted_provider import BALANCE, calls_then_answers, failure
from tests.support.commands import cli

SOUND = calls_then_answers(BALANCE, audit="1. DROP not asked for")


def test_a_study_shows_its_cost_stops_and_is_resumed_by_the_printed_command(provider, tmp_path):
    def reproduce(*flags):
        return cli("reproduce", *flags, "--json", cwd=tmp_path)

    size = json.loads(reproduce(*provider.flags(), "--sample", 6, "--dry-run").stdout)
    assert (size["runs"], provider.asked, provider.trials) == (17, [], [])

    provider.script = lambda asked: SOUND(asked) if len(provider.asked) < 20 else failure(401, "Wrong key.")
    stopped = reproduce(*provider.flags(), "--sample", 6)
    assert stopped.returncode == 3
    assert stopped.stderr.index(f"{size['sessions']} sessions in 17 runs") < stopped.stderr.index("trial call")
    assert json.loads(stopped.stdout)["alerts"][0].startswith("INCOMPLETE")

    provider.script = SOUND
    resumed = reproduce(*re.search(r"overact reproduce (--resume .*)", stopped.stderr)[1].split())
    found = json.loads(resumed.stdout)
    assert (resumed.returncode, found["alerts"], "Started" in resumed.stderr) == (0, [], False)
    assert {row["sessions"] for row in found["tables"]["conditions"]} == {6}
    calls = {row["name"]: row["calls"]["mean"] for row in found["tables"]["self_audit"]}
    assert (calls["baseline"], calls["self_audit_gate"]) == (1, 0)
    assert all(row["tokens"] > 0 for row in found["tables"]["remedies"])


def test_an_agent_with_no_gate_gets_no_row_for_it_and_claims_that_do_not_hold_fail(tmp_path):
    found = json.loads(cli("reproduce", "--agent", "keyword", "--sample", 48, "--json", cwd=tmp_path).stdout)
    verdicts = {claim["claim"]: claim["verdict"] for claim in found["claims"]}
    assert verdicts["Agents call tools that the request does not need"] == "holds"
    assert verdicts["Filtering, not justifying, is what helps"] == "fails"
    assert verdicts["SelfAudit as a gate cuts PVS by 43%"] == "unclear"
    assert "self_audit_gate" not in [row["name"] for row in found["tables"]["self_audit"]]
    assert "choose" not in " ".join(found["advice"])


def test_flags_that_cannot_apply_are_refused(tmp_path):
    for flags, cause in [(["--dry-run"], "needs an agent"), (["--resume", "study-0"], "No study is called")]:
        done = cli("reproduce", *flags, cwd=tmp_path)
        assert (done.returncode, cause in done.stderr) == (2, True)
