"""An OpenAPI 3 document's operations, each as a tool with one flat list of arguments."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from overact_upstream.config import Server
from overact_upstream.errors import ConfigError
from overact_upstream.messages import Json

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_READS = ("get", "head", "options", "query")
_LONGEST_NAME = 56
_NO_PARAMETERS = ("accept", "content-type", "authorization", "content-length", "host")
"""Headers that are never the agent's to set."""
_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas")
_SCHEMA_VALUES = (
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
)
_NOT_FOR_AGENTS = ("discriminator", "xml", "externalDocs", "nullable", "$defs", "definitions", "$id", "$schema")
_MOST_HOPS = 32


class Parameter(NamedTuple):
    name: str
    place: str
    """Path, query, header or cookie."""
    style: str
    """OpenAPI's, or `json`."""
    explode: bool


class Body(NamedTuple):
    media_type: str
    argument: str | None
    """The one that is the whole body. With none, each argument that is no parameter is one of its fields."""
    is_required: bool
    repeated: tuple[str, ...] = ()
    """Parameters that the body requires too, without describing them."""


@dataclass(frozen=True)
class Operation:
    method: str
    base: str
    path: str
    parameters: dict[str, Parameter | None]
    """By argument. None for one that the operator sets."""
    body: Body | None
    tool: Json


class _Node(NamedTuple):
    """A piece of the document, with the file in which its references start."""

    data: Any
    file: Path

    def child(self, key: str) -> "_Node":
        return _Node(self.data.get(key) if isinstance(self.data, dict) else None, self.file)

    def items(self, key: str) -> list["_Node"]:
        found = self.child(key).data
        return [_Node(item, self.file) for item in found] if isinstance(found, list) else []

    def entries(self, key: str) -> dict[str, "_Node"]:
        found = self.child(key).data
        return {name: _Node(item, self.file) for name, item in found.items()} if isinstance(found, dict) else {}


def base_url(holder: Any) -> str:
    """That of the first server of a document, a path or an operation. It may be relative, or empty."""
    try:
        server = holder["servers"][0]
        defaults = {name: one["default"] for name, one in server.get("variables", {}).items()}
        return str(server["url"]).format_map(defaults)
    except (LookupError, TypeError, AttributeError, ValueError):
        return ""


class Api:
    def __init__(self, document: Json, path: Path, server: Server, read: Callable[[Path], Any]) -> None:
        """`read` gives the data of a file that a reference names, or raises ConfigError."""
        self._root, self._files, self._read = _Node(document, path), {path: document}, read
        url = urlsplit(server.url)
        self._base = url._replace(query="", fragment="").geturl().rstrip("/")
        headers = {name.lower(): value for name, value in server.headers.items()}
        self._has_credentials = bool(headers or url.query or url.username)
        self._operators = {
            *(("header", name) for name in (*headers, *_NO_PARAMETERS)),
            *(("query", name) for name, _ in parse_qsl(url.query, keep_blank_values=True)),
            *(("cookie", pair.partition("=")[0].strip()) for pair in headers.get("cookie", "").split(";")),
        }
        self.notes: list[str] = []
        """What `operations` leaves out, each as a clause."""

    @cached_property
    def operations(self) -> dict[str, Operation]:
        operations, taken = {}, set[str]()
        for path, method, item in self._listed():
            name = _name(item.data[method], method, path, taken)
            try:
                operations[name] = self._operation(name, method, path, item)
            except ConfigError as error:
                self.notes.append(f"{name} is left out, since {error}")
            except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
                self.notes.append(f"{name} is left out, since {method.upper()} {path} is not valid OpenAPI")
        return operations

    def _listed(self) -> Iterator[tuple[str, str, _Node]]:
        for path, given in self._root.entries("paths").items():
            try:
                item = self._resolved(given)
                for method in _METHODS:
                    if isinstance(item.child(method).data, dict):
                        yield path, method, item
            except ConfigError as error:
                self.notes.append(f"{path} is left out, since {error}")

    def _operation(self, name: str, method: str, path: str, item: _Node) -> Operation:
        operation, schemas = self._resolved(item.child(method)), _Schemas(self)
        body, properties, required, rest = self._body(self._resolved(operation.child("requestBody")), schemas)
        listed = map(self._resolved, (*item.items("parameters"), *operation.items("parameters")))
        declared = {(str(one.data["name"]), one.data["in"]): one for one in listed}
        for variable in re.findall(r"\{(.*?)\}", path):
            declared.setdefault((variable, "path"), _Node({"schema": {"type": "string"}}, item.file))
        if body:
            body = body._replace(
                repeated=tuple(key for key, _ in declared if key in required and key not in properties)
            )
        uses = Counter([*properties, *(key for key, _ in declared)])
        parameters: dict[str, Parameter | None] = {}
        own: Json = {}
        for (key, place), one in declared.items():
            argument = key if uses[key] == 1 else f"{key}__{place}"
            if (place, key.lower() if place == "header" else key) in self._operators:
                parameters[argument] = None
                continue
            content = next(iter(one.entries("content").values()), None)
            style = one.data.get("style", "form" if place in ("query", "cookie") else "simple")
            explode = one.data.get("explode", style == "form")
            parameters[argument] = Parameter(key, place, "json" if content else style, explode)
            own[argument] = _described(schemas.of((content or one).child("schema")), one)
            required += [argument] if one.data.get("required") or place == "path" else []
        schema = {"type": "object", "properties": own | properties, "required": list(dict.fromkeys(required)), **rest}
        description = operation.data.get("description") or operation.data.get("summary") or f"{method.upper()} {path}"
        hints = {"readOnlyHint": method in _READS} | ({"destructiveHint": True} if method not in _READS else {})
        tool = {
            "name": name,
            "description": str(description),
            "inputSchema": schema | ({"$defs": schemas.definitions} if schemas.definitions else {}),
            **({} if method == "post" else {"annotations": hints}),  # A POST may as well be a search.
        }
        base = self._base_for(base_url(operation.data) or base_url(item.data))
        return Operation(method.upper(), base, path, parameters, body, tool)

    def _body(self, request: _Node, schemas: "_Schemas") -> tuple[Body | None, Json, list[str], Json]:
        """With its arguments' schemas, those that are required, and what it allows besides."""
        contents = request.entries("content")
        if not contents:
            return None, {}, [], {}
        media_type = next((one for one in contents if "json" in one), next(iter(contents)))
        given, is_required = contents[media_type].child("schema"), bool(request.data.get("required"))
        parts = list(self._parts(given))
        fields = {name: one for part in parts for name, one in part.entries("properties").items()}
        if fields or any(part.child("discriminator").data for part in parts):
            variants = (part for whole in parts for one in self._variants(whole) for part in self._parts(one))
            for name, one in (field for variant in variants for field in variant.entries("properties").items()):
                if not any(name in part.entries("properties") for part in parts):  # Variants may disagree.
                    fields[name] = _Node({}, one.file) if name in fields else one
        if not fields:
            title = re.sub(r"\W", "_", str(parts[0].child("title").data or "body").lower(), flags=re.ASCII)
            name = "body_data" if title[0].isdigit() else title
            whole = {name: _described(schemas.of(given), request)}
            return Body(media_type, name, is_required), whole, [name] if is_required else [], {}
        needed = [str(name.data) for part in parts for name in part.items("required")] if is_required else []
        fixed = {name for name, one in fields.items() if self._resolved(one).child("readOnly").data is True}
        properties = {name: schemas.of(one) for name, one in fields.items() if name not in fixed}
        others = parts[0].child("additionalProperties")
        rest = {"additionalProperties": schemas.of(others)} if others.data not in (None, False) else {}
        return Body(media_type, None, is_required), properties, [name for name in needed if name not in fixed], rest

    def _parts(self, schema: _Node) -> Iterator[_Node]:
        """The schema, and all that it is made of with `allOf`."""
        schema = self._resolved(schema)
        yield schema
        for part in schema.items("allOf"):
            yield from self._parts(part)

    def _variants(self, schema: _Node) -> list[_Node]:
        named = [str(one.data) for one in schema.child("discriminator").entries("mapping").values()]
        mapped = [_Node({"$ref": one if "/" in one else f"#/components/schemas/{one}"}, schema.file) for one in named]
        return [*schema.items("oneOf"), *schema.items("anyOf")] or mapped

    def _base_for(self, own: str) -> str:
        """An operation's own server moves with the document's, when the operator gives another URL for that."""
        if not own:
            return self._base
        usual = urljoin(f"{self._base}/", base_url(self._root.data)).rstrip("/")
        own = urljoin(f"{usual}/", own).rstrip("/")
        if f"{own}/".startswith(f"{usual}/"):
            return self._base + own.removeprefix(usual)
        if _host(own) in (_host(usual), _host(self._base)):
            return urlsplit(self._base)._replace(path=urlsplit(own).path).geturl()
        if _host(usual) == _host(self._base) and not self._has_credentials:
            return own
        raise ConfigError(f"it has a server of its own, {own}, and your URL and headers are for another")

    def _resolved(self, node: _Node) -> _Node:
        for _ in range(_MOST_HOPS):
            if not isinstance(node.child("$ref").data, str):
                return node
            target = self.target(node)
            beside = {key: value for key, value in node.data.items() if key != "$ref"}
            node = _Node(target.data | beside, target.file) if beside and isinstance(target.data, dict) else target
        raise ConfigError("its references lead in a circle")

    def target(self, node: _Node) -> _Node:
        reference: str = node.data["$ref"]
        name, _, pointer = reference.partition("#")
        if urlsplit(name).scheme or name.startswith("//"):
            raise ConfigError(f"the reference '{reference}' is a URL, and nothing is fetched")
        file = (node.file.parent / unquote(name)).resolve() if name else node.file
        if file not in self._files:
            self._files[file] = self._read(file)
        found = self._files[file]
        try:
            for step in pointer.split("/")[1:] if pointer[:1] in ("", "/") else [pointer]:
                key = unquote(step).replace("~1", "/").replace("~0", "~")
                found = found[int(key)] if isinstance(found, list) else found[key]
        except (LookupError, TypeError, ValueError):
            raise ConfigError(f"the reference '{reference}' leads nowhere") from None
        return _Node(found, file)


class _Schemas:
    """One tool's schemas as plain JSON Schema, with all that they refer to."""

    def __init__(self, api: Api) -> None:
        self._api, self._names = api, dict[int, str]()
        self.definitions: Json = {}

    def of(self, node: _Node) -> Any:
        if isinstance(node.data, list):
            return [self.of(_Node(item, node.file)) for item in node.data]
        if not isinstance(node.data, dict):
            return node.data if isinstance(node.data, bool) else {}
        schema = {key: one for key, one in node.data.items() if key not in _NOT_FOR_AGENTS and key[:2] != "x-"}
        for key in schema.keys() & _SCHEMA_MAPS:
            schema[key] = {name: self.of(one) for name, one in node.entries(key).items()}
        for key in schema.keys() & _SCHEMA_VALUES:
            schema[key] = self.of(node.child(key))
        if "$ref" in schema:
            schema["$ref"] = f"#/$defs/{self._define(node)}"
        if "example" in schema:
            schema["examples"] = [schema.pop("example")]
        if node.data.get("nullable") is True and isinstance(schema.get("type"), str):
            schema["type"] = [schema["type"], "null"]
        for bound, strict in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if isinstance(schema.get(strict), bool) and schema.pop(strict) and bound in schema:
                schema[strict] = schema.pop(bound)
        if isinstance(required := schema.pop("required", None), list):
            fields = node.entries("properties")
            schema["required"] = [one for one in required if not (one in fields and fields[one].child("readOnly").data)]
        return schema

    def _define(self, node: _Node) -> str:
        target = self._api.target(node)
        if id(target.data) not in self._names:
            stem = re.sub(r"\W+", "_", node.data["$ref"].rpartition("/")[2], flags=re.ASCII)
            name = self._names[id(target.data)] = _unused(stem, set(self._names.values()))
            self.definitions[name] = self.of(target)
        return self._names[id(target.data)]


def _described(schema: Any, holder: _Node) -> Any:
    words = holder.child("description").data
    return {"description": str(words)} | schema if words and isinstance(schema, dict) else schema


def _host(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()


def _name(operation: Json, method: str, path: str, taken: set[str]) -> str:
    """Suites store these names, so the rule cannot change."""

    def slug(text: str) -> str:
        return re.sub(r"_+", "_", re.sub(r"\W", "", re.sub(r"[\s.-]", "_", text), flags=re.ASCII)).strip("_")

    given = str(operation.get("operationId") or "").split("__")[0] or str(operation.get("summary") or "")
    return _unused((slug(given) or slug(f"{method.upper()}_{path}"))[:_LONGEST_NAME], taken)


def _unused(stem: str, taken: set[str]) -> str:
    name = next(one for one in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if one not in taken)
    taken.add(name)
    return name
