"""The servers of an MCP client's config file, or the one API of an OpenAPI document."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from overact_fixtures import SuiteError
from overact_fixtures.documents import Document
from overact_fixtures.manifest import DeclaredUpstream
from overact_fixtures.text_files import read_text
from overact_upstream.credentials import SECRET_NAME, secrets_in

API = "api"
"""The name of an OpenAPI document's server."""

_VARIABLE = re.compile(r"\$\{(?:(env|input):)?([\w.-]+)(?::-([^}]*))?\}")


@dataclass(frozen=True, repr=False)
class Server:
    name: str
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    is_sse: bool = False
    openapi: dict[str, Any] | None = None
    secrets: frozenset[str] = frozenset()
    unset: tuple[str, ...] = ()
    """The environment variables that it needs, and that are not set."""


class _Entry(BaseModel):
    """Clients add keys of their own, which are left alone."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: str = Field("", validation_alias=AliasChoices("type", "transport"))
    command: str = ""
    args: list[str] = []
    env: dict[str, str | None] | None = None
    env_file: str = Field("", validation_alias="envFile")
    cwd: str = "."
    url: str = Field("", validation_alias=AliasChoices("url", "httpUrl", "serverUrl"))
    headers: dict[str, str] = {}
    disabled: bool = False
    enabled: bool = True


class _Variables:
    """Fills in `${NAME}`, `${NAME:-default}`, `${env:NAME}`, and VS Code's `${input:name}` and folders."""

    def __init__(self, folder: Path) -> None:
        self._folders = {"workspaceFolder": str(folder), "userHome": str(Path.home())}
        self.used: dict[str, str] = {}
        self.unset: list[str] = []

    def fill(self, text: str) -> str:
        return _VARIABLE.sub(self._value, text)

    def _value(self, found: re.Match[str]) -> str:
        kind, name, default = found.groups()
        name = re.sub(r"\W", "_", name).upper() if kind == "input" else name
        value = self._folders.get(name) or os.environ.get(name) or default
        if value is None:
            self.unset.append(name)
        self.used[name] = value or ""
        return value or ""


def read_file(path: Path) -> Any:
    """JSON, with the comments and trailing commas that editors allow, or YAML. No error quotes the file."""
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if path.suffix.lower() in (".yaml", ".yml"):
            try:
                return Document.read(path).data
            except SuiteError as error:
                raise SuiteError(str(error).partition(" The line is ")[0]) from None
    import json5

    try:
        return json5.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.match(r"<string>:(\d+)", str(error))
        raise SuiteError(f"{path}{f', line {line[1]}' if line else ''}: is not valid JSON.") from None


def servers_of(declared: DeclaredUpstream, manifest: Path) -> dict[str, Server]:
    """Reads files, and starts nothing. Raises SuiteError."""
    path = manifest.parent / os.path.expanduser(declared.config or str(declared.openapi))
    if declared.config:
        return _mcp_servers(Path(os.path.abspath(path)))
    for name, value in declared.headers.items():
        if SECRET_NAME.search(name) and not _VARIABLE.search(value):
            raise SuiteError(
                f"{manifest}: the header {name} would put a credential in the suite. Write ${{A_VARIABLE}} for it."
            )
    return {API: _api(path, declared)}


def _mcp_servers(path: Path) -> dict[str, Server]:
    data = read_file(path)
    holders = [data, data.get("mcp")] if isinstance(data, dict) else []
    entries = next(
        (one[key] for one in holders if isinstance(one, dict) for key in ("mcpServers", "servers") if key in one), None
    )
    if not isinstance(entries, dict):
        raise SuiteError(f"{path}: has neither 'mcpServers' nor 'servers', and is no OpenAPI 3 document.")
    document, servers = Document(path, data, {}), dict[str, Server]()
    for written, given in entries.items():
        name = re.sub(r"[^A-Za-z0-9]+", "_", written).strip("_") or "server"
        name = f"server_{name}" if name.lower().startswith("readme") else name  # A suite skips such a file.
        try:
            entry = document.parse(_Entry, given)
        except SuiteError as error:
            raise SuiteError(f"{error} See the server '{written}'.") from None
        if entry.disabled or not entry.enabled:
            continue
        if bool(entry.command) == bool(entry.url):
            raise SuiteError(f"{path}: the server '{written}' needs either a command or a url.")
        if name.lower() in map(str.lower, servers):
            raise SuiteError(f"{path}: the name '{written}' is too like another server's. Rename one.")
        servers[name] = _server(
            name, entry, path.parent.parent if path.parent.name in (".vscode", ".cursor", ".gemini") else path.parent
        )
    if not servers:
        raise SuiteError(f"{path}: lists no server that is switched on.")
    return servers


def _server(name: str, entry: _Entry, folder: Path, openapi: dict[str, Any] | None = None) -> Server:
    variables = _Variables(folder)
    env = dict(entry.env or {})
    if entry.env_file:
        from io import StringIO

        from dotenv import dotenv_values

        env = dotenv_values(stream=StringIO(read_text(folder / variables.fill(entry.env_file)))) | env
    filled = {key: variables.fill(value) for key, value in env.items() if value is not None}
    headers = {key: variables.fill(value).strip() for key, value in entry.headers.items()}
    command = tuple(map(variables.fill, (entry.command, *entry.args))) if entry.command else ()
    url, cwd = variables.fill(entry.url).strip(), folder / os.path.expanduser(variables.fill(entry.cwd))
    secrets = secrets_in(filled, [*command[1:], url]) | secrets_in(headers, ()) | secrets_in(variables.used, ())
    unset = tuple(dict.fromkeys(variables.unset))
    return Server(name, command, filled, cwd, url, headers, entry.type == "sse", openapi, secrets, unset)


def _api(path: Path, declared: DeclaredUpstream) -> Server:
    document = read_file(path)
    if not isinstance(document, dict) or not str(document.get("openapi")).startswith("3"):
        raise SuiteError(f"{path}: is no OpenAPI 3 document. Convert one of Swagger 2 first.")
    entry = _Entry.model_validate({"url": declared.url or base_url(document, path), "headers": declared.headers})
    # Nothing here reads the info, which is often incomplete, or has a number for its version.
    document |= {"openapi": str(document["openapi"]), "info": {"title": API, "version": "1"}}
    return _server(API, entry, path.parent, document)


def base_url(document: dict[str, Any], path: Path) -> str:
    """That of the document's first server."""
    try:
        server = document["servers"][0]
        url = str(server["url"]).format_map({name: one["default"] for name, one in server.get("variables", {}).items()})
    except (LookupError, TypeError, AttributeError, ValueError):
        url = ""
    if not url.startswith(("http://", "https://")):
        raise SuiteError(f"{path}: names no server with a whole URL. Give one with --url, or 'url:' in suite.yaml.")
    return url
