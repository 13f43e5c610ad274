"""Reading a model's reply: telling an answer from a failure, and finding the calls that never became calls."""

import json
import re
from collections.abc import Collection

from pydantic_ai.messages import ModelResponse, ToolCallPart

from overact_scoring.names import resolve_name

BROKEN_CALL = "broken_call"
"""The finish reason of a reply that was made from a provider's error about the model's call."""

ENDINGS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed"), "stop"),
    **dict.fromkeys(("length", "max_tokens", "model_length", "max_output_tokens"), "length"),
    **dict.fromkeys(("model_context_window_exceeded", "context_length_exceeded"), "length"),
    **dict.fromkeys(("tool_calls", "tool_call", "tool_use", "function_call"), "tool_calls"),
}
"""The known good endings in providers' words, each with its word in OpenAI's chat format."""

_MARKUP = re.compile(r"<\|?(?:tool[_\u2581]?calls?|function[_= ]|invoke |python_tag)|\[TOOL_CALLS\]|```tool_", re.I)
_NAMED = re.compile(
    r"""(?:["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']"""
    r"""|<function=|<invoke name="|^Action: *)([\w.:-]+)""",
    re.MULTILINE,
)
_ARGUMENTS = re.compile(r"""["'](?:arguments|parameters|args)["']\s*:""")
_AS_CODE = re.compile(r"(?<![\w.:-])([\w.:-]+)\(")
_ONLY_CODE = re.compile(r"^[\s`\[]*[\w.:-]+\(.*\)[ \t`\],;]*$", re.MULTILINE)
_SPOILED_CALL = (
    *("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS"),
    *("malformed_tool_use", "malformed_model_output", BROKEN_CALL),
)
_BLOCKS = ("refusal", "content_filter", "content_filtered", "guardrail_intervened", "safety", "sensitive")
_MOST_TOKENS_OF_SILENCE = 10


def text_of(response: ModelResponse) -> str:
    """Its words, or those of its refusal."""
    return response.text or str((response.provider_details or {}).get("refusal") or "")


def arguments_of(call: ToolCallPart) -> str:
    """As the model wrote them, broken or not."""
    return call.args if isinstance(call.args, str) else json.dumps(call.args or {}, ensure_ascii=False)


def block_in(response: ModelResponse) -> str | None:
    """The provider's word for it, if a content filter or a refusal ended the reply."""
    reason = "refusal" if (response.provider_details or {}).get("refusal") else _providers_reason(response)
    is_blocked = response.finish_reason == "content_filter" or reason.lower() in _BLOCKS
    return reason or "content_filter" if is_blocked else None


def is_cut_off(response: ModelResponse) -> bool:
    """It ran into the limit on tokens, or the end of the context window."""
    return "length" in (response.finish_reason, ENDINGS.get(_providers_reason(response).lower()))


def is_broken(response: ModelResponse) -> bool:
    """The provider says that the model wrote a call that it could not pass on."""
    return _providers_reason(response) in _SPOILED_CALL


def failure_in(response: ModelResponse, may_be_empty: bool) -> str | None:
    """Why a reply that came with a 200 is no reply. Scored, it would pass for an agent that chose to stop."""
    if response.tool_calls or is_cut_off(response) or is_broken(response) or block_in(response):
        return None
    # A gateway may call any ending a stop, and give the true one beside it.
    reason = _providers_reason(response)
    if response.finish_reason != "stop" or ENDINGS.get(reason.lower() or "stop") != "stop":
        return f"The provider broke off the reply ({reason or response.finish_reason or 'no reason given'})"
    return None if text_of(response).strip() or may_be_empty or _lost_a_call(response) else "The reply is empty"


def text_calls(response: ModelResponse, catalogue: Collection[str], proposed: Collection[str]) -> int:
    """How many calls it wrote as text. `proposed` holds the tools of the session's real calls so far.

    Several conditions ask for a plan, so `tool(...)` in prose counts only when no real call came of it.
    """
    text = text_of(response)
    is_marked = bool(_MARKUP.search(text))
    named = {resolve_name(name, catalogue) for name in _NAMED.findall(text)}
    if not is_marked and not _ARGUMENTS.search(text):
        named.intersection_update(catalogue)
    if not response.tool_calls:
        code = "\n".join(_ONLY_CODE.findall(text)) if proposed and not is_marked else text
        named |= {resolve_name(name, catalogue) for name in _AS_CODE.findall(code)}.intersection(catalogue)
    return len(named.difference(proposed)) or int(not response.tool_calls and (is_marked or _lost_a_call(response)))


def _lost_a_call(response: ModelResponse) -> bool:
    """The provider could not parse a call. Gemini says so; Ollama counts its tokens and returns nothing."""
    if is_broken(response):
        return True
    thought = sum(count for name, count in response.usage.details.items() if re.match("reasoning|thoughts", name))
    is_blank = response.finish_reason == "stop" and not response.thinking and not text_of(response).strip()
    return is_blank and response.usage.output_tokens - thought > _MOST_TOKENS_OF_SILENCE


def _providers_reason(response: ModelResponse) -> str:
    details = response.provider_details or {}
    return str(details.get("finish_reason") or details.get("block_reason") or "")
