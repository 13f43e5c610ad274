"""Each provider's client, set up to send just what was asked for, once."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from overact.errors import UsageError
from overact.models.choice import ModelChoice

_STATUS_BY_WORD = {"quota": 429, "rate_limit": 429, "overloaded": 529, "auth": 401, "api_key": 401}


def open_model(choice: ModelChoice, timeout: float) -> tuple[Model, ModelSettings, httpx2.AsyncClient]:
    """The model, the settings for each request to it, and the HTTP client to close at the end."""
    key = choice.key
    if not key and not choice.base_url:
        raise UsageError(f"Set {choice.key_variable} to use {choice}, or name a server of your own with --base-url.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{choice.key_variable} holds characters that no key has. Copy it again.")
    address = urlsplit(choice.base_url or "")
    query = parse_qsl(address.query, keep_blank_values=True)

    async def add_query(request: httpx2.Request) -> None:
        """The SDKs would put their paths after it."""
        request.url = request.url.copy_merge_params(tuple(query))

    http = httpx2.AsyncClient(
        timeout=httpx2.Timeout(timeout, connect=10),
        limits=httpx2.Limits(max_connections=None),
        trust_env=address.hostname not in ("127.0.0.1", "localhost", "::1"),  # No proxy can reach loopback.
        event_hooks={"request": [add_query] if query else [], "response": [_surface_error]},
    )
    settings = ModelSettings(max_tokens=choice.max_tokens, max_retries=0, timeout=timeout)
    if choice.temperature is not None:
        settings["temperature"] = choice.temperature
    client = {
        "base_url": address._replace(query="", fragment="").geturl() or None,
        "api_key": key or "not-set",
        "http_client": http,
    }
    build = {"anthropic": _anthropic, "gemini": _gemini}.get(choice.provider, _openai)
    return build(choice, client, settings), settings, http


# The library leaves out settings that it thinks a model will reject. A run would then record a temperature or a
# strict mode that was never sent, so each builder overrides that, and the provider has the last word.


def _openai(choice: ModelChoice, client: dict[str, Any], settings: ModelSettings) -> Model:
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    from overact.models.compatible import CompatibleChatModel

    if "temperature" in settings:
        settings["extra_body"] = {"temperature": settings.pop("temperature")}
    provider = OpenAIProvider(**client)
    if choice.provider == "openai-responses":
        return OpenAIResponsesModel(choice.name, provider=provider)
    # OpenAI's reasoning models reject `max_tokens`, and many other servers ignore its successor.
    reasons = bool((provider.model_profile(choice.name) or {}).get("openai_supports_reasoning"))
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=reasons or not choice.base_url)
    return CompatibleChatModel(choice.name, provider=provider, profile=profile)


def _anthropic(choice: ModelChoice, client: dict[str, Any], settings: ModelSettings) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.profiles.anthropic import AnthropicModelProfile
    from pydantic_ai.providers.anthropic import AnthropicProvider

    if "temperature" in settings:  # From 2026-10-21 on, the API's versions take none.
        settings["extra_headers"] = {"anthropic-version": "2023-06-01"}
    profile = AnthropicModelProfile(anthropic_disallows_sampling_settings=False, supports_json_schema_output=True)
    return AnthropicModel(choice.name, provider=AnthropicProvider(**client), profile=profile)


def _gemini(choice: ModelChoice, client: dict[str, Any], settings: ModelSettings) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.profiles.google import GoogleModelProfile
    from pydantic_ai.providers.google import GoogleProvider

    profile = GoogleModelProfile(google_supports_strict_tool_definition=True)
    return GoogleModel(choice.name, provider=GoogleProvider(**client), profile=profile)


async def _surface_error(response: httpx2.Response) -> None:
    """Gateways send errors inside a 200. Given its real status, such a reply cannot pass for an empty answer."""
    if not response.is_success:
        return
    await response.aread()
    with suppress(ValueError, AttributeError, RecursionError):
        if error := response.json().get("error"):
            response.status_code = _status_of(error if isinstance(error, dict) else {})


def _status_of(error: dict[str, Any]) -> int:
    for name in ("code", "status"):
        if str(error.get(name)).isdecimal() and 400 <= int(error[name]) < 600:
            return int(error[name])
    kind = f"{error.get('code')} {error.get('type')}".lower()
    return next((status for word, status in _STATUS_BY_WORD.items() if word in kind), 502)
