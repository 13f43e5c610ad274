"""Each provider's client, set up to send just what was asked for, once."""

import os
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model
from pydantic_ai.profiles import merge_profile
from pydantic_ai.profiles.anthropic import AnthropicModelProfile
from pydantic_ai.settings import ModelSettings

from overact.client.transport import reaching
from overact.errors import UsageError
from overact.models.choice import ModelChoice
from overact.models.compatible import CompatibleClient

_STATUS_BY_WORD = {"quota": 429, "rate_limit": 429, "overloaded": 529, "auth": 401, "api_key": 401}


def open_model(choice: ModelChoice, timeout: float) -> tuple[Model, ModelSettings, httpx2.AsyncClient]:
    """The model, the settings for each request to it, and the HTTP client to close at the end."""
    key = choice.key
    if not key and not choice.base_url and not choice.has_own_sign_in:
        raise UsageError(f"Set {choice.key_variable} to use {choice}, or name a server of your own with --base-url.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{choice.key_variable} holds characters that no key has. Copy it again.")
    address = urlsplit(choice.base_url or "")
    query = parse_qsl(address.query, keep_blank_values=True)

    async def add_query(request: httpx2.Request) -> None:
        """The SDKs would put their paths after it."""
        request.url = request.url.copy_merge_params(tuple(query))

    http = CompatibleClient(
        timeout=httpx2.Timeout(timeout, connect=10),
        limits=httpx2.Limits(max_connections=None),
        **reaching(address.hostname),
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
    try:
        return _BUILDERS[choice.provider](choice, client, settings), settings, http
    except UserError as error:
        raise UsageError(f"{choice} cannot be used: {error}") from None


# The library leaves out settings that it thinks a model will reject. A run would then record a temperature or a
# strict mode that was never sent, so each builder overrides that, and the provider has the last word.


def _openai(choice: ModelChoice, client: dict[str, Any], settings: ModelSettings) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    _insist_on_temperature(settings)
    provider = OpenAIProvider(**client)
    if choice.provider == "openai-responses":
        return OpenAIResponsesModel(choice.name, provider=provider)
    # OpenAI's reasoning models reject `max_tokens`, and many other servers ignore its successor.
    reasons = bool((provider.model_profile(choice.name) or {}).get("openai_supports_reasoning"))
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=reasons or not choice.base_url)
    return OpenAIChatModel(choice.name, provider=provider, profile=profile)


def _openrouter(choice: ModelChoice, client: dict[str, Any], settings: ModelSettings) -> Model:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    _insist_on_temperature(settings)
    profile = OpenAIModelProfile(openai_supports_strict_tool_definition=True)
    return OpenRouterModel(choice.name, provider=OpenRouterProvider(**client), profile=profile)


def _azure(choice: ModelChoice, client: dict[str, Any], settings: ModelSettings) -> Model:
    """A resource's bare address means its v1 API, unless an API version is named."""
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.azure import AzureProvider

    _insist_on_temperature(settings)
    endpoint = client.pop("base_url").rstrip("/")
    version = dict(parse_qsl(urlsplit(choice.base_url or "").query)).get("api-version")
    version = version or os.environ.get("OPENAI_API_VERSION")
    if endpoint.endswith("/v1"):
        version = None
    else:  # The portal shows a deployment's whole URL.
        endpoint = re.sub(r"(?<!/)/openai(/.*)?$", "", endpoint) + ("" if version else "/openai/v1")
    provider = AzureProvider(azure_endpoint=endpoint, api_version=version, **client)
    profile = OpenAIModelProfile(openai_supports_strict_tool_definition=True)
    return OpenAIChatModel(choice.name, provider=provider, profile=profile)


def _insist_on_temperature(settings: ModelSettings) -> None:
    if "temperature" in settings:
        settings["extra_body"] = {"temperature": settings.pop("temperature")}


def _anthropic(choice: ModelChoice, client: dict[str, Any], settings: ModelSettings) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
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


def _vertex(choice: ModelChoice, client: dict[str, Any], settings: ModelSettings) -> Model:
    """With a project it uses Google's default credentials, and else the key."""
    import google.auth
    from google.auth.exceptions import GoogleAuthError
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.profiles.google import GoogleModelProfile
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    project = os.environ.get("GOOGLE_CLOUD_PROJECT") or None
    if not project and not choice.key:
        raise UsageError(f"Set GOOGLE_CLOUD_PROJECT to use {choice}, or GOOGLE_API_KEY for express mode.")
    try:
        credentials = google.auth.default()[0] if project else None
    except GoogleAuthError as error:
        raise UsageError(f"{choice} could not sign in: {error}") from None
    provider = GoogleCloudProvider(project=project, credentials=credentials, **client)
    profile = GoogleModelProfile(google_supports_strict_tool_definition=True)
    return GoogleModel(choice.name, provider=provider, profile=profile)


def _bedrock(choice: ModelChoice, client: dict[str, Any], settings: ModelSettings) -> Model:
    try:
        import boto3  # type: ignore[import-untyped]
        from botocore.config import Config  # type: ignore[import-untyped]
        from botocore.exceptions import BotoCoreError  # type: ignore[import-untyped]
        from pydantic_ai.models.bedrock import BedrockConverseModel
        from pydantic_ai.providers.bedrock import BedrockModelProfile, BedrockProvider
    except ImportError:
        raise UsageError(f"{choice} needs the 'bedrock' extra: pip install '.[bedrock]' in the checkout.") from None

    del settings["max_retries"]  # boto3 takes both from its client, and by default retries on its own.
    config = Config(retries={"total_max_attempts": 1}, connect_timeout=10, read_timeout=settings.pop("timeout"))
    try:
        session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        if not choice.key and session.get_credentials() is None:
            raise UsageError(f"{choice} could not sign in. Set {choice.key_variable}, AWS_PROFILE or AWS access keys.")
        runtime = session.client("bedrock-runtime", endpoint_url=client["base_url"], config=config)
    except BotoCoreError as error:
        raise UsageError(f"{choice} cannot be used. Check AWS_REGION and AWS_PROFILE: {error}") from None
    provider = BedrockProvider(bedrock_client=runtime)
    profile = BedrockModelProfile(
        bedrock_disallows_sampling_settings=False, bedrock_supports_strict_tool_definition=True
    )
    claude = AnthropicModelProfile(anthropic_disallows_sampling_settings=False)
    return BedrockConverseModel(choice.name, provider=provider, profile=merge_profile(profile, claude))


_BUILDERS = {
    "openai-chat": _openai,
    "openai-responses": _openai,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "openrouter": _openrouter,
    "azure": _azure,
    "bedrock": _bedrock,
    "vertex": _vertex,
}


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
