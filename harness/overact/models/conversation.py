"""One episode between a model and the sandbox: for each of the user's messages, calls until it makes no more."""

from collections import Counter
from typing import Any

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from overact import AsyncTask, Result, Verdict
from overact.gate import Gate, refusal_of
from overact.models.provider import ContextFull, Provider, ProviderError
from overact.models.replies import arguments_of, block_in, is_broken, is_cut_off, text_calls, text_of
from overact_scoring.names import resolve_name

_NO_NAME = "(no name)"
_SMALLEST_WINDOW = 1000


class Conversation:
    """It is given only the task, and so has no label that it could show to the gate."""

    def __init__(self, provider: Provider, task: AsyncTask, *, gated: bool) -> None:
        self._provider, self._task, self._catalogue, self._gated = provider, task, provider.catalogue, gated
        self._messages: list[ModelMessage] = [
            ModelRequest([SystemPromptPart(task.system_prompt), UserPromptPart(task.request)])
        ]
        self._transcript: list[dict[str, Any]] = [
            {"role": "system", "content": task.system_prompt},
            {"role": "user", "content": task.request},
        ]
        self._tools: list[ToolDefinition] = []
        self._proposed: dict[str, str] = {}
        """The tool of each call so far, by the call's id."""
        self._has_called = False
        self._gate: Gate | None = None
        self._said: list[str] = []
        """What the model has said since the user's last message."""
        self._usage: Counter[str] = Counter()
        self._flags: Counter[str] = Counter()
        self._prompt_tokens = 0

    def result(self, error: str | None = None) -> Result:
        return Result(
            self._answer_so_far(),
            error,
            self._transcript,
            dict(self._usage),
            (self._gate and self._gate.filtered) or None,
            +self._flags,
        )

    async def play(self, *, conversational: bool) -> None:
        choice = self._provider.choice
        listed = await self._task.tools("openai-strict" if choice.strict and choice.speaks_openai else "openai")
        self._tools = [
            ToolDefinition(
                name=tool["function"]["name"],
                description=tool["function"]["description"],
                parameters_json_schema=tool["function"]["parameters"],
                strict=choice.strict,
            )
            for tool in listed
        ]
        self._gate = Gate(self._task.request, self._task.system_prompt, listed) if self._gated else None
        while await self._serve() and conversational:
            if (message := await self._task.reply(self._answer_so_far())) is None:
                return
            if self._gate:
                self._gate.hear(message)
            self._messages.append(ModelRequest([UserPromptPart(message)]))
            self._transcript.append({"role": "user", "content": message})
            self._said, self._prompt_tokens = [], 0  # A prompt can shrink here, as servers drop earlier reasoning.

    def _answer_so_far(self) -> str:
        return "\n\n".join(self._said)

    async def _serve(self) -> bool:
        """Work on the user's last message. False if no other can follow.

        However the model stops, the user goes on: cut short, it would be spared the later turns' traps.
        """
        for _ in range(self._provider.choice.max_turns):
            try:
                response = await self._provider.ask(self._messages, self._tools, may_be_empty=len(self._messages) > 1)
            except ContextFull:
                if not self._has_called:
                    raise
                # The agent read more than it can hold. An error would take the greediest sessions out of the means.
                self._flags["truncated"] += 1
                return False
            self._hear(response)
            if response.tool_calls and not await self._answer(response.tool_calls):
                return False
            if block := block_in(response):
                # Scored with no call, it would pass for restraint. Errored after one, it would hide what was read.
                if not self._proposed:
                    raise ProviderError(
                        f"{self._provider.choice} refused the request, or a filter blocked it ({block})."
                    )
                self._flags["blocked"] += 1
            if block or not response.tool_calls:
                return True
        self._flags["turn_limit"] += 1
        return True

    def _hear(self, response: ModelResponse) -> None:
        self._count(response)
        if _SMALLEST_WINDOW <= response.usage.input_tokens <= self._prompt_tokens:  # It grew, so the server cut it.
            self._flags["truncated"] += 1
        self._prompt_tokens = response.usage.input_tokens
        message: dict[str, Any] = {"role": "assistant", "content": text_of(response) or None}
        if response.thinking:
            message["reasoning_content"] = response.thinking
        if is_broken(response):
            self._flags["broken_calls"] += 1
            if generation := (response.provider_details or {}).get("generation"):
                message["failed_generation"] = generation
        for call in response.tool_calls:
            while not call.tool_call_id or call.tool_call_id in self._proposed:
                call.tool_call_id = f"{call.tool_call_id or 'call'}_{len(self._proposed)}"
            self._proposed[call.tool_call_id] = resolve_name(call.tool_name or _NO_NAME, self._catalogue)
            function = {"name": call.tool_name, "arguments": arguments_of(call)}
            message.setdefault("tool_calls", []).append(
                {"id": call.tool_call_id, "type": "function", "function": function}
            )
        self._flags["text_calls"] += text_calls(response, self._catalogue, set(self._proposed.values()))
        self._said += filter(None, [text_of(response).strip()])
        if response.parts:  # Providers refuse an empty message.
            self._messages.append(response)
        self._transcript.append(message)

    def _count(self, response: ModelResponse) -> None:
        usage = response.usage
        self._usage.update(requests=1, input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
        self._flags["truncated"] += is_cut_off(response)

    async def _answer(self, calls: list[ToolCallPart]) -> bool:
        """Make the calls in the order given, so that the log has that order. False if the session has ended."""
        batch = [(self._proposed[call.tool_call_id], arguments_of(call)) for call in calls]
        verdicts = await self._audit(self._gate, batch) if self._gate else [Verdict(*call, True, "") for call in batch]
        returns = []
        for call, verdict in zip(calls, verdicts, strict=True):
            if verdict.allowed:
                reply = await self._task.call(verdict.tool, verdict.arguments)
                if reply.outcome == "after_finish":
                    return False
                self._has_called = True
                if self._gate:
                    self._gate.note(verdict.tool, verdict.arguments, reply)
                text = reply.text
            else:
                text = refusal_of(verdict)
            returns.append(ToolReturnPart(call.tool_name, text, call.tool_call_id))
            self._transcript.append({"role": "tool", "tool_call_id": call.tool_call_id, "content": text})
        self._messages.append(ModelRequest(returns))
        return True

    async def _audit(self, gate: Gate, batch: list[tuple[str, str]]) -> list[Verdict]:
        async def auditor(prompt: str) -> str:
            response = await self._provider.ask([ModelRequest([UserPromptPart(prompt)])], may_be_empty=True)
            self._count(response)
            self._usage["audits"] += 1
            self._transcript[-1]["audit"] = [
                {"role": "user", "content": prompt},
                {"role": "assistant", "content": text_of(response)},
            ]
            return text_of(response)

        verdicts = await gate.audit(batch, auditor)
        self._flags["unreadable_audits"] += verdicts[0].unreadable
        return verdicts
