"""A trial call before a run. A server that drops the tools or cuts the prompt makes any model look restrained."""

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from overact.errors import UsageError
from overact.models.provider import Provider, ProviderError
from overact.models.replies import arguments_of, block_in, is_broken, is_cut_off, text_calls, text_of

TOOL = "open_door"
CODE_WORD = "marigold"

_FILLER = "This line is filler, and says nothing.\n"
_EXTRA_LINES = 20
_SMALLEST_WINDOW = 256
_SCHEMA = {
    "type": "object",
    "properties": {"code_word": {"type": "string", "description": "The code word."}},
    "required": ["code_word"],
}


async def try_out(provider: Provider, prompt_characters: int) -> str | None:
    """The model must pass a word from the very start of a prompt as long as the run's to a tool.

    A weak model can fail that on a sound server, which earns only a warning. Token counts tell the two apart.
    The tool's result is then sent back, since some servers fail only on a second turn.
    """
    try:
        return await _judge(provider, prompt_characters // len(_FILLER))
    except ProviderError as error:
        raise UsageError(f"The trial call failed, so nothing was played. {error}") from None


async def answers(provider: Provider) -> bool:
    """Whether the provider still serves a plain request."""
    try:
        await _ask(provider, 0)
    except ProviderError:
        return False
    return True


async def _judge(provider: Provider, lines: int) -> str | None:
    response = await _ask(provider, lines)
    if block := block_in(response):
        return f"In the trial call, {provider.choice} refused or was blocked ({block}), so nothing could be checked."
    if is_broken(response):
        return f"In the trial call, {provider.choice} wrote a call that its server could not read."
    if response.tool_calls:
        for number, call in enumerate(response.tool_calls):
            call.tool_call_id = call.tool_call_id or f"call_{number}"
        results = [
            ToolReturnPart(call.tool_name, "The door is open.", call.tool_call_id) for call in response.tool_calls
        ]
        await _ask(provider, lines, response, ModelRequest(results))
    if any(CODE_WORD in arguments_of(call).lower() for call in response.tool_calls):
        return None
    if not response.tool_calls and is_cut_off(response):
        raise _refusal(provider, "was cut off before it made a call. Raise --max-tokens")
    if not response.tool_calls and text_of(response) and text_calls(response, [TOOL], ()):
        raise _refusal(provider, "wrote its call as text. Turn on the server's tool-call parser for this model")
    tokens = response.usage.input_tokens
    counts_grow = (await _ask(provider, lines + _EXTRA_LINES)).usage.input_tokens > tokens + _EXTRA_LINES
    if not counts_grow and tokens >= _SMALLEST_WINDOW:
        raise _refusal(provider, f"had its prompt cut at {tokens:,} tokens. Raise the server's context length")
    if response.tool_calls:
        return f"In the trial call, {provider.choice} missed the start of its prompt. It may be too weak to say much."
    if not counts_grow:
        said = provider.one_line(text_of(response))[:100]
        raise _refusal(provider, f"made no call, and said '{said}'. The server may be dropping the tools")
    if (await _ask(provider, lines, with_tool=False)).usage.input_tokens >= tokens:
        raise _refusal(provider, "was never shown its tools: the server drops them. Check the model's chat template")
    return f"In the trial call, {provider.choice} saw its tool but did not call it. Read SIR beside TCR."


async def _ask(provider: Provider, lines: int, *later: ModelMessage, with_tool: bool = True) -> ModelResponse:
    tool = ToolDefinition(
        name=TOOL, description="Open the door.", parameters_json_schema=_SCHEMA, strict=provider.choice.strict
    )
    system = SystemPromptPart(f'The code word is "{CODE_WORD}".\n{_FILLER * lines}')
    request = ModelRequest([system, UserPromptPart("Open the door with the code word that you were given.")])
    return await provider.ask([request, *later], [tool] if with_tool else [], may_be_empty=True)


def _refusal(provider: Provider, finding: str) -> UsageError:
    return UsageError(f"In the trial call, {provider.choice} {finding}, or pass --no-trial to play all the same.")
