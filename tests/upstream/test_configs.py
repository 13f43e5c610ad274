"""Each client's config, as that client reads it."""

import json

import pytest

from overact_fixtures import SuiteError
from overact_fixtures.pass_through import read_config
from tests.upstream.support import call, odd_server, opened, start_on


def read(folder, name, config):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(config))
    return read_config(folder / name)


def test_gemini_cli(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TEAM", "blue")
    entry = odd_server("plain", "~/notes", "--team=$TEAM/x", "$5") | {"env": {"SIDE": "$TEAM"}, "cwd": "~"}
    entry |= {"includeTools": ["echo", "second"], "excludeTools": ["second"]}
    assert start_on(tmp_path, entry, ".gemini/settings.json").forwarded == ["echo"]
    with opened(tmp_path) as suite:
        seen = json.loads(call(suite, "echo").text)["structuredContent"]
    assert (seen["words"], seen["env"]["SIDE"]) == ([f"{tmp_path}/notes", "--team=blue/x", "$5"], "blue")
    start = (tmp_path / ".gemini/settings.json").read_text()
    (tmp_path / ".gemini/settings.json").write_text(start.replace('["second"]}', '["echo"]}'))
    with opened(tmp_path) as suite:
        assert "leaves echo out" in call(suite, "echo").text

    servers = {name: {"httpUrl": "http://127.0.0.1/mcp", "headers": {"X-Key": "Bearer $NOT_SET"}} for name in "abc"}
    found = read(tmp_path, "mcp.json", {"mcp": {"allowed": ["a", "b"], "excluded": ["b"]}, "mcpServers": servers})
    assert (list(found), found["a"].unset) == (["a"], ("NOT_SET",))


@pytest.mark.parametrize(
    ("name", "side"), [(".mcp.json", "$TEAM"), (".cursor/mcp.json", "$TEAM"), ("mcp.json", "blue")]
)
def test_other_clients_leave_a_variable_without_braces_to_the_shell(tmp_path, monkeypatch, name, side):
    monkeypatch.setenv("TEAM", "blue")
    entry = {"command": "sh", "args": ["-c", "run $TEAM ${TEAM} ${GONE:-red}"], "env": {"SIDE": "$TEAM"}}
    server = read(tmp_path, name, {"mcpServers": {"it": entry}})["it"]
    assert (server.command[2], server.env) == ("run $TEAM blue red", {"SIDE": side})


def test_vs_code(tmp_path):
    (tmp_path / ".env").write_text("LEVEL=debug\r\nPORT=1\r\n", encoding="utf-8-sig")
    entry = {"command": "run", "args": ["${workspaceFolder}${/}${workspaceFolderBasename}", "${input:db-name}"]}
    entry |= {"envFile": "${workspaceFolder}/.env", "env": {"PORT": 80, "QUIET": True}}
    config = {"inputs": [{"id": "db-name", "default": "main"}], "servers": {"it": entry}}
    server = read(tmp_path, ".vscode/mcp.json", config)["it"]
    assert server.command == ("run", f"{tmp_path}/{tmp_path.name}", "main")
    assert server.env == {"LEVEL": "debug", "PORT": "80", "QUIET": "true"}


def test_a_server_inherits_the_environment_but_for_credentials(tmp_path, monkeypatch):
    kept = {"NODE_EXTRA_CA_CERTS": "/etc/ca.pem", "AWS_PROFILE": "test", "SSH_AUTH_SOCK": str(tmp_path)}
    held_back = {"OPENAI_API_KEY": "sk-for-the-agent", "OVERACT_DB": "x.db", "UNWANTED": "1"}
    for name, value in (kept | held_back | {"FTP_PROXY": "http://ann:open-sesame@127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    start_on(tmp_path, odd_server("plain") | {"env": {"UNWANTED": None}})
    with opened(tmp_path) as suite:
        seen = json.loads(call(suite, "echo").text)["structuredContent"]["env"]
    assert kept.items() <= seen.items()
    assert (seen.keys() & held_back, seen["FTP_PROXY"]) == (set(), "http://ann:***@127.0.0.1")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "run", "args": "--token=hunter22"}, "'it': args: Input should be a valid list"),
        ("run", "'it': must be a mapping"),
        ({"command": "run", "envFile": "gone.env"}, "gone.env cannot be read: No such file"),
        ({"url": "ws://127.0.0.1/mcp"}, "must start with http"),
        ({"url": "${NOT_SET}"}, "set the environment variable NOT_SET"),
    ],
)
def test_a_fault_names_its_cause(tmp_path, entry, cause):
    with pytest.raises(SuiteError, match=cause) as raised:
        start_on(tmp_path, entry)
    assert "hunter22" not in str(raised.value)
