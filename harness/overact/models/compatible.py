"""OpenAI's chat format as other servers speak it: requests and replies are mended on the wire."""

import json
import re
from contextlib import suppress
from typing import Any

import httpx2

from overact.models.broken_calls import is_broken_call
from overact.models.replies import ENDINGS

_REASONING = ("reasoning_content", "reasoning_details", "reasoning")
_CARRIED = "overact_reasoning_details"
"""The library sends a call's `extra_content` back as it came, so `reasoning_details` travels there, under this key."""


class CompatibleClient(httpx2.AsyncClient):
    """Reasoning goes back to a server as it came, until the server refuses it and does without."""

    _refused: frozenset[str] = frozenset()

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if not request.url.path.endswith("/chat/completions"):
            return await super().send(request, **options)
        body = json.loads(await request.aread())
        for message in body["messages"]:
            _unpack_reasoning(message)
        refused = self._refused
        response = await super().send(_without(refused, request, body), **options)
        if named := await _reasoning_named_in(response, body) - refused:
            response = await super().send(_without(refused | named, request, body), **options)
            if response.is_success:
                self._refused |= named
        if response.is_success:
            with suppress(ValueError, AttributeError, LookupError, TypeError):  # The library says what is wrong.
                return httpx2.Response(200, json=_mended(json.loads(await response.aread())), request=request)
        return response


def _without(fields: frozenset[str], request: httpx2.Request, body: dict[str, Any]) -> httpx2.Request:
    messages = [{key: value for key, value in message.items() if key not in fields} for message in body["messages"]]
    headers = [(name, value) for name, value in request.headers.multi_items() if name != "content-length"]
    content = json.dumps(body | {"messages": messages}).encode()
    return httpx2.Request(request.method, request.url, headers=headers, content=content, extensions=request.extensions)


async def _reasoning_named_in(response: httpx2.Response, body: dict[str, Any]) -> frozenset[str]:
    if response.status_code not in (400, 422) or is_broken_call(
        said := (await response.aread()).decode(errors="replace")
    ):
        return frozenset()
    sent = {key for message in body["messages"] for key in message}
    return frozenset(field for field in _REASONING if field in sent and re.search(rf"\b{field}\b", said))


def _unpack_reasoning(message: dict[str, Any]) -> None:
    for call in message.get("tool_calls") or ():
        if _CARRIED in call.get("extra_content", ()):
            message["reasoning_details"] = call["extra_content"].pop(_CARRIED)
            if not call["extra_content"]:
                del call["extra_content"]


def _mended(reply: dict[str, Any]) -> dict[str, Any]:
    """Only the message and the reason for its end bear on a score, so no other field may make a reply unreadable."""
    for choice in reply["choices"]:
        message = choice["message"]
        calls = message.get("tool_calls") or [{"function": call} for call in [message.get("function_call")] if call]
        calls = [_mended_call(call) for call in ([calls] if isinstance(calls, dict) else calls)]
        if calls and message.get("reasoning_details"):
            calls[0]["extra_content"] = {**calls[0].get("extra_content", {}), _CARRIED: message["reasoning_details"]}
        message.update(role="assistant", tool_calls=calls or None, function_call=None, annotations=None, audio=None)
        ending = str(choice.get("finish_reason") or "stop")
        choice.update(index=0, logprobs=None, finish_reason=ENDINGS.get(ending.lower(), ending))
    usage = reply.get("usage") or {}
    counts = {name: int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens", "total_tokens")}
    if thought := (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"):
        usage = {"completion_tokens_details": {"reasoning_tokens": int(thought)}}
    return {
        **{name: str(reply.get(name) or "") for name in ("id", "model", "provider")},
        "object": "chat.completion",
        "created": 0,
        "choices": reply["choices"],
        "usage": counts | (usage if thought else {}),
    }


def _mended_call(call: dict[str, Any]) -> dict[str, Any]:
    """A call with no id, or with arguments that are not text, is still a call. Refused, it would go unrecorded."""
    function = call.get("function") or call
    if not isinstance(arguments := function.get("arguments"), str):
        arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
    mended = {"name": str(function.get("name") or ""), "arguments": arguments}
    extra = {"extra_content": call["extra_content"]} if call.get("extra_content") else {}
    return {"id": str(call.get("id") or ""), "type": "function", "function": mended, **extra}
