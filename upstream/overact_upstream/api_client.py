"""Calls to an API that OpenAPI describes, with results in MCP's form."""

import json
import re
from base64 import b64encode
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import httpx2

from overact_upstream.config import Server
from overact_upstream.errors import Broken
from overact_upstream.messages import Json, decode
from overact_upstream.openapi import Api, Body, Operation, Parameter
from overact_upstream.results import is_throttled, refusal
from overact_upstream.web import FAILURES, answered, cause_of, client_for, media_type, read_body

_NOT_AGENTS_FAULT = (401, 402, 407, 408, 420, 429)
_SEPARATORS = {"spaceDelimited": "%20", "pipeDelimited": "|"}


@asynccontextmanager
async def connect_to_api(server: Server, api: Api, max_bytes: int) -> AsyncIterator["_ApiClient"]:
    server.check_variables()
    async with client_for(server) as http:
        yield _ApiClient(http, api, urlsplit(server.url).query, max_bytes)


class _ApiClient:
    def __init__(self, http: httpx2.AsyncClient, api: Api, query: str, max_bytes: int) -> None:
        self._http, self._operations, self._query, self._max_bytes = http, api.operations, query, max_bytes
        self.notes = api.notes
        self.failure: Broken | None = None

    async def tools(self) -> list[Json]:
        return [operation.tool for operation in self._operations.values()]

    async def call(self, name: str, arguments: Json) -> Json:
        if name not in self._operations:
            raise Broken(next((one for one in self.notes if one.split()[0] == name), f"its document has no {name}"))
        self._http.cookies.clear()  # The last call may have been another session's.
        try:
            request = self._request(self._operations[name], arguments)
        except ValueError as error:
            return refusal(str(error))
        try:
            response = await self._http.send(request, stream=True)
            try:
                return _result(response, await read_body(response, self._max_bytes))
            finally:
                await response.aclose()
        except FAILURES as error:
            raise Broken(cause_of(error)) from None

    def _request(self, operation: Operation, arguments: Json) -> httpx2.Request:
        """Raises ValueError if none can be made of the arguments."""
        path, query, cookies = operation.path, [self._query], [self._http.headers.get("cookie", "")]
        headers = httpx2.Headers(encoding="utf-8")
        for argument, parameter in operation.parameters.items():
            value = arguments.get(argument)
            if parameter and parameter.place == "path":
                path = path.replace(f"{{{parameter.name}}}", _in_path(parameter, value))
            elif parameter is None or value is None:
                continue
            elif parameter.place == "header":
                headers[parameter.name] = ",".join(_words(parameter, value)).strip()
                if not headers[parameter.name].isprintable():
                    raise ValueError(f"{argument} must be one line of text.")
            else:
                (query if parameter.place == "query" else cookies).extend(_pairs(parameter, value))
        if any(cookies):
            headers["Cookie"] = "; ".join(filter(None, cookies))
        body = _body(operation, operation.body, arguments, headers) if operation.body else {}
        path, _, fixed = path.partition("#")[0].partition("?")
        url = "?".join(filter(None, [operation.base + path, "&".join(filter(None, [fixed, *query]))]))
        try:
            return self._http.build_request(operation.method, url, headers=headers, **body)
        except httpx2.InvalidURL as error:
            raise ValueError(f"No URL can be made of these arguments: {error}") from None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _words(parameter: Parameter, value: Any, escape: Any = str) -> list[str]:
    if parameter.style == "json" or not isinstance(value, list | dict):
        return [escape(_text(value))]
    if isinstance(value, list):
        return [escape(_text(item)) for item in value]
    pairs = [(escape(key), escape(_text(item))) for key, item in value.items()]
    return ["=".join(pair) for pair in pairs] if parameter.explode else [word for pair in pairs for word in pair]


def _escaped(text: str) -> str:
    return quote(text, safe="")


def _pairs(parameter: Parameter, value: Any) -> list[str]:
    """Each as `name=value`, in the parameter's style."""
    if parameter.style == "deepObject":
        return [urlencode([pair], quote_via=quote) for pair in _deep(parameter.name, value)]
    name, words = _escaped(parameter.name), _words(parameter, value, _escaped)
    if not parameter.explode or parameter.style == "json":
        return [f"{name}={_SEPARATORS.get(parameter.style, ',').join(words)}"]
    return words if isinstance(value, dict) else [f"{name}={word}" for word in words]


def _deep(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _deep(f"{name}[{key}]", item)
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _deep(f"{name}[{position}]" if isinstance(item, dict | list) else name, item)
    elif value is not None:
        yield name, _text(value)


def _in_path(parameter: Parameter, value: Any) -> str:
    """A slash is escaped. An empty value, or a step upwards, would reach another operation."""
    if value in (None, "", [], {}) or {".", ".."} & set(re.split(r"[/\\]", ",".join(_words(parameter, value)))):
        raise ValueError(f"{parameter.name} must not be empty, or have . or .. as a step of a path.")
    if parameter.style == "matrix":
        return "".join(f";{pair}" for pair in _pairs(parameter, value))
    words = _words(parameter, value, _escaped)
    return "." + ("." if parameter.explode else ",").join(words) if parameter.style == "label" else ",".join(words)


def _body(operation: Operation, body: Body, arguments: Json, headers: httpx2.Headers) -> Json:
    """As arguments of `build_request`."""
    fields = {key: one for key, one in arguments.items() if key not in operation.parameters or key in body.repeated}
    if not fields and not body.is_required:
        return {}
    value = fields.get(body.argument, fields) if body.argument else fields
    if body.media_type.startswith("multipart/") and isinstance(value, dict):
        parts = ((key, one) for key, item in value.items() for one in (item if isinstance(item, list) else [item]))
        return {"files": [(key, (None, _text(one).encode())) for key, one in parts]}
    headers["Content-Type"] = "application/json" if "*" in body.media_type else body.media_type
    if "x-www-form-urlencoded" in body.media_type and isinstance(value, dict):
        return {"content": urlencode([pair for key, item in value.items() for pair in _deep(key, item)])}
    return {"content": json.dumps(value) if "json" in headers["Content-Type"] else _text(value)}


def _result(response: httpx2.Response, body: bytes) -> Json:
    kind, text = media_type(response), None
    with suppress(UnicodeError, LookupError):
        text = body.decode(response.charset_encoding or "utf-8", "replace" if kind.startswith("text/") else "strict")
    if not response.is_success:
        if _is_rate_limit(response, text or ""):
            raise Broken(f"{answered(response)}, for its rate limit")
        if not response.is_client_error or response.status_code in _NOT_AGENTS_FAULT:
            raise Broken(answered(response))
        return refusal(f"{response.status_code} {response.reason_phrase}: {text or ''}")
    if text is None or "\0" in text:
        data, family = b64encode(body).decode(), kind.partition("/")[0]
        if family in ("image", "audio"):
            return {"content": [{"type": family, "data": data, "mimeType": kind}]}
        blob = {"uri": f"api:{response.url.raw_path.decode().partition('?')[0]}", "blob": data}
        return {"content": [{"type": "resource", "resource": blob | ({"mimeType": kind} if kind else {})}]}
    result: Json = {"content": [{"type": "text", "text": text}]}
    if "json" in kind or text.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            result["structuredContent"] = decode(text.removeprefix("\ufeff"))
    return result


def _is_rate_limit(response: httpx2.Response, text: str) -> bool:
    """GitHub and Google send one as a 403, and AWS as a 400."""
    is_spent = any(re.search(r"rate-?limit-remaining", key) and one == "0" for key, one in response.headers.items())
    if response.status_code == 403 and (is_spent or "retry-after" in response.headers):
        return True
    return response.status_code in (400, 403) and is_throttled(text)
