"""The servers of an MCP client's config: that of Claude Code, Claude Desktop, Cursor, Gemini CLI or VS Code."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from overact_upstream.credentials import inherited_secrets, secrets_in
from overact_upstream.errors import Broken, ConfigError

if TYPE_CHECKING:
    from overact_upstream.openapi import Api

_VARIABLE = re.compile(r"\$\{(?:(env|input):)?([\w./-]+)(?::-([^}]*))?\}|\$([A-Za-z_]\w*)", re.ASCII)
_LONE_VARIABLE = re.compile(r"(?:\w+ )?\$([A-Z_][A-Z0-9_]*)")
"""`$TOKEN` or `Bearer $TOKEN`, which nobody means as it stands."""
_PROJECT_FOLDERS = (".vscode", ".cursor", ".gemini")
_GEMINI_KEYS = {"httpUrl", "includeTools", "excludeTools", "trust"}

_Client = Literal["gemini", "other", "unknown"]


@dataclass(frozen=True, repr=False, eq=False)
class Server:
    name: str
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    dropped: frozenset[str] = frozenset()
    """The variables that it is not to inherit."""
    cwd: Path | None = None
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    is_sse: bool = False
    included: frozenset[str] | None = None
    excluded: frozenset[str] = frozenset()
    api: "Api | None" = None
    secrets: frozenset[str] = frozenset()
    unset: tuple[str, ...] = ()
    """The environment variables that it needs, and that are not set."""

    def offers(self, tool: str) -> bool:
        """Whether the config lets this tool through."""
        return tool not in self.excluded and (self.included is None or tool in self.included)

    def folders(self, *more: str) -> list[str]:
        """Where it may start from, given a relative path: its working directory, and folders among its arguments."""
        named = (".", *self.command[1:], *more)
        paths = (os.path.abspath(os.path.join(self.cwd or ".", os.path.expanduser(one))) for one in named)
        return list(dict.fromkeys(filter(os.path.isdir, paths)))

    def check_variables(self) -> None:
        if self.unset:
            raise Broken(f"set the environment variable {' and '.join(self.unset)}")


class _Entry(BaseModel):
    """Clients add keys of their own, which are left alone."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: str = Field("", validation_alias=AliasChoices("type", "transport"))
    command: str = ""
    args: list[str] = []
    env: dict[str, str | bool | None] | None = None
    env_file: str = Field("", validation_alias="envFile")
    cwd: str = "."
    url: str = Field("", validation_alias=AliasChoices("httpUrl", "url", "serverUrl"))
    headers: dict[str, str] = {}
    included: frozenset[str] | None = Field(None, validation_alias="includeTools")
    excluded: frozenset[str] = Field(frozenset(), validation_alias=AliasChoices("excludeTools", "disabledTools"))
    disabled: bool = False
    enabled: bool = True


class _Variables:
    """Fills in `${NAME}`, `${NAME:-default}`, `${env:NAME}`, `${input:name}`, the editors' folders and `~`."""

    def __init__(self, folder: Path, inputs: Mapping[str, str], client: _Client) -> None:
        self.folder, self._inputs, self._client = folder, inputs, client
        self._given = {
            **dict.fromkeys(("workspaceFolder", "CLAUDE_PROJECT_DIR"), str(folder)),
            **dict.fromkeys(("pathSeparator", "/"), os.sep),
            "workspaceFolderBasename": folder.name,
            "userHome": os.path.expanduser("~"),
        }
        self.used: dict[str, str] = {}
        self.unset: list[str] = []

    def fill(self, text: str) -> str:
        return _VARIABLE.sub(self._value, os.path.expanduser(text) if re.match(r"~($|[/\\])", text) else text)

    def fill_setting(self, text: str) -> str:
        """The value of a variable or a header."""
        lone = _LONE_VARIABLE.fullmatch(text)
        if lone and (self._client == "gemini" or (self._client == "unknown" and lone[1] in os.environ)):
            text = f"{text[: lone.start(1)]}{{{lone[1]}}}"
        return self.fill(text)

    def _value(self, found: re.Match[str]) -> str:
        kind, name, default, bare = found.groups()
        if bare and not (
            self._client == "gemini" and bare in os.environ
        ):  # To the other clients, it is text for a shell.
            return found[0]
        if kind == "input":
            name, default = re.sub(r"\W", "_", name).upper(), self._inputs.get(name, default)
        name = bare or name
        value = self._given.get(name) or os.environ.get(name) or default
        if value is None and name not in os.environ:
            self.unset.append(name)
        self.used[name] = value or ""
        return value or ""


def servers_in(config: Any, path: Path) -> dict[str, Server]:
    """Those that are switched on, in the data of the file at `path`. Starts nothing. Raises ConfigError."""
    config = config if isinstance(config, dict) else {}
    section = config["mcp"] if isinstance(config.get("mcp"), dict) else {}
    entries = next((one[key] for one in (config, section) for key in ("mcpServers", "servers") if key in one), None)
    if not isinstance(entries, dict):
        raise ConfigError("has neither 'mcpServers' nor 'servers', and is no OpenAPI 3 document.")
    path = Path(os.path.abspath(path))
    folder = path.parent.parent if path.parent.name in _PROJECT_FOLDERS else path.parent
    inputs = {
        str(one.get("id")): str(one["default"])
        for one in config.get("inputs") or section.get("inputs") or ()
        if isinstance(one, dict) and "default" in one
    }
    client = _client_of(path, config, entries)
    servers: dict[str, Server] = {}
    for written, given in entries.items():
        entry = _entry(written, given)
        is_allowed = written in (section.get("allowed") or entries) and written not in (section.get("excluded") or ())
        if entry.disabled or not entry.enabled or not is_allowed:
            continue
        if bool(entry.command) == bool(entry.url):
            raise ConfigError(f"the server '{written}' needs either a command or a url.")
        name = re.sub(r"[^A-Za-z0-9]+", "_", written).strip("_") or "server"
        name = f"server_{name}" if name.lower().startswith("readme") else name  # A suite skips such a file.
        if name.lower() in map(str.lower, servers):
            raise ConfigError(f"the name '{written}' is too like another server's. Rename one.")
        servers[name] = _server(name, entry, _Variables(folder, inputs, client))
    if not servers:
        raise ConfigError("lists no server that is switched on.")
    return servers


def _client_of(path: Path, config: dict[str, Any], entries: dict[str, Any]) -> _Client:
    """Only Gemini CLI fills in a variable that has no braces."""
    place = f"{path.parent.name}/{path.name}".lower()
    if "mcpServers" not in config or re.search(r"claude[^/]*$|^\.(claude|cursor)/|/\.mcp\.json", place):
        return "other"
    keys = {key for entry in entries.values() if isinstance(entry, dict) for key in entry}
    return (
        "gemini" if keys & _GEMINI_KEYS or re.search(r"^\.gemini/|gemini[^/]*$|/settings\.json", place) else "unknown"
    )


def server_at(name: str, url: str, headers: Mapping[str, str], folder: Path) -> Server:
    return _server(name, _entry(name, {"url": url, "headers": headers}), _Variables(folder, {}, "unknown"))


def _entry(name: str, given: Any) -> _Entry:
    try:
        return _Entry.model_validate(given)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        key = ".".join(map(str, problem["loc"][:2]))
        cause = f"{key}: {problem['msg']}" if key else "must be a mapping of keys to values"
        raise ConfigError(f"the server '{name}': {cause}.") from None


def _server(name: str, entry: _Entry, variables: _Variables) -> Server:
    given = _env_file(variables.folder / variables.fill(entry.env_file)) if entry.env_file else {}
    env = {
        key: str(value).lower() if isinstance(value, bool) else variables.fill_setting(value)
        for key, value in {**given, **(entry.env or {})}.items()
        if value is not None
    }
    headers = {key: variables.fill_setting(value).strip() for key, value in entry.headers.items()}
    command = tuple(map(variables.fill, (entry.command, *entry.args))) if entry.command else ()
    url, cwd = variables.fill(entry.url).strip(), variables.folder / variables.fill(entry.cwd)
    secrets = secrets_in(env, [*command[1:], url]) | secrets_in(headers, ()) | secrets_in(variables.used, ())
    return Server(
        name,
        command,
        env,
        frozenset(key for key, value in (entry.env or {}).items() if value is None),
        cwd,
        url,
        headers,
        is_sse=entry.type == "sse",
        included=entry.included,
        excluded=entry.excluded,
        secrets=secrets | inherited_secrets(os.environ if command else {}),
        unset=tuple(dict.fromkeys(variables.unset)),
    )


def _env_file(path: Path) -> dict[str, str | None]:
    from dotenv import dotenv_values

    try:
        with path.open(encoding="utf-8-sig") as stream:
            return dotenv_values(stream=stream)
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise ConfigError(f"the envFile {path} cannot be read: {cause}.") from None
