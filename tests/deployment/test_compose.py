import re
from itertools import combinations

import pytest
import yaml

from overact_server.settings import Settings
from tests.deployment.compose import environment, services
from tests.support.servers import ROOT

pytestmark = pytest.mark.external

TEXT = (ROOT / "docker-compose.yml").read_text()
PROFILES = sorted(
    {name for service in yaml.safe_load(TEXT)["services"].values() for name in service.get("profiles", ())}
)


@pytest.mark.parametrize("chosen", [c for n in range(len(PROFILES) + 1) for c in combinations(PROFILES, n)], ids=str)
def test_every_choice_of_profiles_is_valid_with_no_variables(chosen):
    found = services(*chosen)
    ports = [port for service in found.values() for port in service.get("ports", ())]
    assert len({port["published"] for port in ports}) == len(ports)
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    for service in found.values():
        assert set(service.get("depends_on", ())) <= set(found)


def test_the_default_is_one_server_on_a_named_volume():
    ((name, server),) = services().items()
    assert [(volume["type"], volume["target"]) for volume in server["volumes"]] == [("volume", "/data")]
    assert environment(server)["OVERACT_EXEC_PREFIX"] == f"docker compose exec {name}"
    assert int(server["stop_grace_period"].removesuffix("s")) > Settings().shutdown_seconds


def test_postgres_has_no_network_and_nothing_has_a_default_secret():
    found = services(*PROFILES)
    assert found["postgres"]["network_mode"] == "none"
    assert found["replica"]["deploy"]["replicas"] == 2
    for service in found.values():
        given = service.get("environment", {})
        assert not [name for name in given if re.search("PASSWORD|KEY", name) and given[name]]


def test_settings_reach_the_servers_and_provider_keys_only_the_workers():
    fixed = {"host", "port", "db", "admin_key_file", "exec_prefix"}
    given = {f"OVERACT_{name.upper()}": f"my-{name}" for name in Settings.model_fields}
    found = services(*PROFILES, **given, OPENAI_API_KEY="theirs")
    for server in ("overact", "replica"):
        env = environment(found[server])
        passed = {name for name in Settings.model_fields if f"my-{name}" in env.get(f"OVERACT_{name.upper()}", "")}
        assert passed == set(Settings.model_fields) - fixed
        assert "OPENAI_API_KEY" not in env
    assert environment(found["worker"])["OPENAI_API_KEY"] == "theirs"


def test_the_docs_name_every_variable_of_the_compose_file():
    docs = (ROOT / "docs/operating.md").read_text()
    assert [name for name in re.findall(r"\$\{(\w+)", TEXT) if f"`{name}`" not in docs] == []
