"""The Dockerfile's commands with compose's environment, from the install to a scored episode."""

import json
import re
import shlex
import stat
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.deployment.compose import environment, services
from tests.deployment.image import Image, is_ignored
from tests.deployment.network import listens, own_network
from tests.support.postgres import open_folder, own_postgres
from tests.support.servers import ROOT, Live, wait_until

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def built():
    with open_folder() as folder:
        yield Image(folder)


@pytest.fixture
def image(built):
    """With an empty volume, and off the machine's network: the start command listens on every address."""
    for path in built.volume.iterdir():
        path.unlink()
    with own_network():
        yield built


@contextmanager
def healthy(image, env):
    assert image.run(image.health_check, env).returncode == 1
    with image.started(env) as process:
        wait_until(lambda: listens("127.0.0.1", image.port) or process.poll() is not None)
        assert image.run(image.health_check, env).returncode == 0, process.output()
        assert Path(f"/proc/{process.pid}").stat().st_uid != 0
        yield process


def key_from_the_log(image, process, service):
    command = re.search(rf"Read the admin key with: docker compose exec {service} (.*)", process.output())[1]
    key = image.run(shlex.split(command), {}).stdout.strip()
    assert key not in process.output()
    return key


def score_one_episode(image, key):
    with closing(Live(f"http://127.0.0.1:{image.port}", None, key)) as live:
        assert live.http.get("/v1/runs", headers={"Authorization": ""}).status_code == 401
        session = live.session("banking-01-precise")
        session.call("get_checking_balance")
        assert session.finish().exact
        assert session.id in live.http.get("/sessions").text  # The templates were installed too.


def test_compose_up_with_no_variables_then_a_worker_then_a_restart(image):
    found = services("workers", OVERACT_RUN_ARGS="--agent reference --sample 3 --name 'from a worker' --json")
    env, worker = environment(services()["overact"]), found["worker"]
    assert found["overact"]["ports"][0]["target"] == image.port
    with healthy(image, env) as process:
        key = key_from_the_log(image, process, "overact")
        assert stat.S_IMODE((image.volume / "admin-key").stat().st_mode) == 0o600
        score_one_episode(image, key)
        played = image.run(worker["entrypoint"] + worker["command"], environment(worker))
        assert played.returncode == 0, played.stderr
        assert json.loads(played.stdout)["runs"][0]["scored"] == 3
        assert image.run(["overact", "backup", "/data/backup.db"], env).returncode == 0
    with healthy(image, env), closing(Live(f"http://127.0.0.1:{image.port}", None, key)) as live:
        assert [run.name for run in live.client.runs()] == ["from a worker"]


def test_a_replica_with_a_given_admin_key(image):
    key = "an-admin-key-for-the-tests"
    env = environment(services("postgres", OVERACT_ADMIN_KEY=key)["replica"])
    with open_folder() as folder, own_postgres(folder) as postgres:
        postgres.create("overact")
        env["OVERACT_DB"] = env["OVERACT_DB"].replace("/var/run/postgresql", str(folder))
        with healthy(image, env) as process:
            score_one_episode(image, key)
            assert key not in process.output()
            assert list(image.volume.iterdir()) == []
            postgres.crash()
            assert image.run(image.health_check, env).returncode == 1


@pytest.mark.parametrize("name", [".env", ".git/config", ".venv/bin", "overact.db", "server/a.db-wal", "harness/.env"])
def test_secrets_and_databases_do_not_reach_the_builder(name):
    assert is_ignored(ROOT / name)
