"""Two replicas on PostgreSQL behind nginx, and four runners on one run. One of each is killed midway."""

import json
import os
import re
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from tests.deployment.network import listens, own_network, proxy
from tests.support.commands import OVERACT
from tests.support.postgres import open_folder, own_postgres
from tests.support.servers import Live, wait_until

pytestmark = pytest.mark.external

ADMIN = "an-admin-key-for-the-tests"
ADDRESSES = ["127.0.0.2", "127.0.0.3"]
REPEATS, PLANNED = 3, 2160


@contextmanager
def process(log, *arguments, **env):
    with log.open("wb") as output:
        options = {"stdout": output, "stderr": output, "env": os.environ | env, "cwd": Path(__file__).parent}
        started = subprocess.Popen([*OVERACT, *arguments], **options)
    started.output = log.read_text
    try:
        yield started
    finally:
        started.kill()
        started.wait()


def test_a_shared_run_survives_the_loss_of_a_replica_and_a_runner(tmp_path):
    def replica(address):
        arguments = ["serve", "--host", address, "--db", postgres.url]
        return stack.enter_context(process(tmp_path / address, *arguments, OVERACT_ADMIN_KEY=ADMIN))

    def runner(number, *arguments):
        env = {"OVERACT_SERVER": nginx.url, "OVERACT_API_KEY": key, "LEDGER": str(tmp_path / f"{number}.ledger")}
        arguments = ["run", "--agent", "ledger_agent:play", "--lease", "10", *arguments]
        return stack.enter_context(process(tmp_path / f"{number}.log", *arguments, **env))

    def is_midway():
        time.sleep(0.3)
        assert [found.output() for found in runners if found.poll() is not None] == []
        return len(list(tmp_path.glob("*.ledger"))) == 4 and live.client.run(run.id).scored >= PLANNED // 2

    with ExitStack() as stack:
        stack.enter_context(own_network())
        postgres = stack.enter_context(own_postgres(stack.enter_context(open_folder())))
        nginx = stack.enter_context(proxy())
        replicas = [replica(address) for address in ADDRESSES]  # Together, on an empty database.
        wait_until(lambda: all(listens(address, 8000) for address in ADDRESSES))
        nginx.replicas += ADDRESSES
        with closing(Live(nginx.url, postgres.url, ADMIN)) as admin:
            key = admin.client.request("POST", "/v1/keys", {"team": "lab"})["key"]
        live = stack.enter_context(closing(Live(nginx.url, postgres.url, key)))

        agent = {"kind": "function", "name": "ledger_agent:play"}
        run = live.client.create_run("shared", agent=agent, repeats=REPEATS)
        runners = [runner(number, "--resume", run.id) for number in range(4)]
        wait_until(is_midway, 1200)
        (tmp_path / "0.hold").touch()
        wait_until((tmp_path / "0.held").exists)
        runners[0].kill()
        replicas[0].kill()
        scored_at_the_kill = live.client.run(run.id).scored
        for survivor in runners[1:]:
            assert survivor.wait(1200) == 0, survivor.output()

        report = run.report()
        sessions = list(live.client.items("/v1/sessions", run_id=run.id))
        calls = list(live.client.calls(run_id=run.id))
        logs = [nginx.log(), *(found.output() for found in replicas + runners)]

    assert scored_at_the_kill < PLANNED
    assert (report.planned, report.scored, report.errored, report.complete) == (PLANNED, PLANNED, 0, True)
    finished = [session for session in sessions if session["status"] == "finished"]
    assert len({(session["episode_id"], session["repeat"]) for session in finished}) == len(finished) == PLANNED
    assert {session["status"] for session in sessions} == {"finished", "abandoned"}
    assert {session["score"]["calls"] for session in finished} == {2}

    urls = {session["id"]: session["tools_url"] for session in sessions}
    recorded = Counter((urls[call["session_id"]], call["tool"], call["outcome"]) for call in calls)
    lines = [line for ledger in tmp_path.glob("*.ledger") for line in ledger.read_text().splitlines()]
    answered = Counter(tuple(json.loads(line)) for line in lines)
    assert answered.total() > 2 * PLANNED
    assert not answered - recorded
    assert set(recorded.values()) == {1}

    for address in ADDRESSES:
        assert f'replica="{address}:8000" answered="200"' in logs[0]
    assert 'answered="502' in logs[0]
    assert not re.search(f"oa[sk]_|{ADMIN}|Traceback", "".join(logs))
    print(
        f"Killed at {scored_at_the_kill} scored; {len(sessions) - PLANNED} restarts; "
        f"{answered.total()} calls answered, {recorded.total()} recorded."
    )
