"""Any model that litellm names: its parameters, identity and limits, and the path of its calls."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from judge.core.call import UNKNOWN_VERSION, Fault, Reply, Request
from judge.core.errors import InputError, JudgeError
from judge.core.redaction import redact_data
from judge.core.spec import ModelSpec
from judge.models import ollama
from judge.models.http import Server
from judge.models.openai_style import DirectRoute, base_url, direct_route, server_of
from judge.models.prices import cost_at, dearest_price, listing, price_of, retirement_of
from judge.models.protocol import UNAVAILABLE, CallFailed, Model
from judge.models.replies import encodable, read_completion
from judge.models.through_litellm import LitellmRoute
from judge.models.tokens import IMAGE_TOKENS, estimate_tokens, most_tokens_in

SCHEMA = "schema"  # as `response_format`: send the reply's schema, whatever litellm lists

# Without a cap on the reply, no budget could be kept.
_REPLY_TOKENS = 4096
_REASONING_REPLY_TOKENS = 16_384
_LEAST_REPLY_TOKENS = 128
_REPLY_CAPS = ("max_tokens", "max_completion_tokens")
# These would retry, swap the model, or change what is sent, behind the fingerprint's back.
_RESERVED = frozenset(
    {"model", "messages", "api_base", "base_url", "custom_llm_provider", "stream", "n", "timeout"}
    | {"num_retries", "max_retries", "fallbacks", "context_window_fallback_dict", "drop_params"}
)
_OWN_SERVERS = ("hosted_vllm", "llamafile", "lm_studio", *ollama.PROVIDERS)
_WANTS_DEFAULT_TEMPERATURE = re.compile(r"gemini-([3-9]|\d\d)")  # a lower one can make it loop
# vLLM's refusal of a prompt that fits, but leaves no room for the whole cap.
_NO_ROOM_FOR_CAP = re.compile(
    r"maximum context length is (\d+) tokens.*?(\d+) (?:in the messages|input tokens)", re.DOTALL
)


class HostedModel:
    def __init__(self, spec: ModelSpec, *, first_defaults: bool = False) -> None:
        """`first_defaults` are the parameters of release 0.1.0, for a judge that it calibrated."""
        if reserved := sorted(_RESERVED & spec.params.keys()):
            raise InputError(f"The parameter `{reserved[0]}` is set by judge itself. Remove it.")
        if redact_data(spec.params) != spec.params:
            raise InputError(
                "A parameter holds a credential, which would be written into records. "
                "Put it in the provider's key variable instead."
            )
        if spec.api_base and not spec.api_base.startswith(("http://", "https://")):
            raise InputError(f"api_base {spec.api_base} is no URL. Start it with http(s)://.")
        self.spec = spec
        self.name = spec.model
        self.price = spec.price or price_of(spec.model)
        self.first_defaults = first_defaults
        self.echoed_version: str | None = None  # what release 0.1.0 recorded in place of one
        self._dearest = spec.price or dearest_price(spec.model, spec.params.get("service_tier"))
        self._listing = listing(spec.model)
        listed = bool(self._listing.get("supports_vision"))
        self.sees_images = listed if spec.vision is None else spec.vision

    def __getstate__(self) -> dict[str, Any]:
        """A Ray worker finds its own key, proxy and certificates."""
        return {k: v for k, v in vars(self).items() if k not in ("_server", "_ollama_version")}

    @cached_property
    def route(self) -> DirectRoute | LitellmRoute:
        return direct_route(self.spec) or LitellmRoute(self.spec)

    @property
    def is_direct(self) -> bool:
        return isinstance(self.route, DirectRoute)

    @property
    def provider(self) -> str:
        return self.route.provider

    @cached_property
    def identity(self) -> dict[str, Any]:
        address = base_url(self.spec, self.provider) or ""
        return {
            "model": self.name,
            "endpoint": self.spec.endpoint or redact_data(address.rstrip("/")) or None,
            "params": self.params,
            "reply_schema": self.takes_schema,
        }

    @property
    def window(self) -> int | None:
        listed = self._listing.get("max_input_tokens")
        known = self.spec.window or (listed and max(listed - self.reply_cap, listed // 2))
        return known or (ollama.DEFAULT_WINDOW if self._sizes_ollamas_context else None)

    @cached_property
    def is_self_served(self) -> bool:
        is_unlisted = self.provider == "openai" and not self._listing
        return self.provider in _OWN_SERVERS or bool(is_unlisted and base_url(self.spec, "openai"))

    @property
    def hides_version(self) -> bool:
        """Whether the model behind its name could change with no sign in the replies."""
        names_itself = self.is_self_served and self.provider not in ollama.PROVIDERS
        return bool(self.echoed_version) or names_itself or self.provider.startswith("bedrock")

    @property
    def litellm_echoes_name(self) -> bool:
        """Whether the `model` of its response is only a copy of the request's."""
        route = self.route
        by_responses = isinstance(route, LitellmRoute) and route.uses_responses_api
        return by_responses or self.provider.startswith(("bedrock", *ollama.PROVIDERS))

    @cached_property
    def params(self) -> dict[str, Any]:
        """The parameters that are sent. One that is given as null is left out."""
        given, route = self.spec.params, self.route
        params = {key: value for key, value in given.items() if value is not None}
        params[self._cap_name] = self.reply_cap
        if params.get("response_format") == SCHEMA:
            del params["response_format"]
        if "temperature" not in given and self._takes_temperature_zero:
            params["temperature"] = 0
        if self._sizes_ollamas_context:
            params["num_ctx"] = (self.window or 0) + self.reply_cap
        if isinstance(route, LitellmRoute) and (refusal := route.refusal(params)):
            raise InputError(f"{self.name} does not take these parameters: {refusal}.")
        return params

    @cached_property
    def reply_cap(self) -> int:
        for name in _REPLY_CAPS:
            if (cap := self.spec.params.get(name)) is not None:
                if not isinstance(cap, int) or cap < 1:
                    raise InputError(f"`{name}` is {cap!r}. Give a whole number above 0.")
                return cap
        reasons = self._listing.get("supports_reasoning")
        wanted = _REASONING_REPLY_TOKENS if reasons else _REPLY_TOKENS
        return int(min(wanted, self._listing.get("max_output_tokens") or wanted))

    @cached_property
    def takes_schema(self) -> bool:
        if "response_format" in self.spec.params:
            return bool(self.spec.params["response_format"] == SCHEMA)
        listed = bool(self._listing.get("supports_response_schema"))
        if self.first_defaults:
            return listed
        # DeepSeek's own API refuses a schema, though litellm lists support.
        return (listed and self.provider != "deepseek") or self.is_self_served

    @property
    def counts_cap_against_rate(self) -> bool:
        """OpenAI counts the greater of the prompt and the cap against its tokens a minute."""
        return self.provider in ("openai", "azure") and not self.is_self_served

    def prepare(self) -> None:
        if isinstance(self.route, LitellmRoute):
            self.route.require_key()
        else:
            vars(self).pop("_server", None)  # the key may have been set since
            _ = self._server

    def most_cost(self, request: Request) -> float | None:
        if self._dearest is None:
            return None
        return cost_at(self._dearest, most_tokens_in(request), self.reply_cap)

    async def complete(self, request: Request) -> Reply:
        messages, params = self.messages_for(request), self.params_for(request)
        try:
            return await self._send(messages, params)
        except CallFailed as failure:
            sizes = _NO_ROOM_FOR_CAP.search(failure.fault.message)
            room = int(sizes[1]) - int(sizes[2]) if sizes else 0
            if not _LEAST_REPLY_TOKENS <= room < params[self._cap_name]:
                raise
        return await self._send(messages, params | {self._cap_name: room})

    async def server_window(self) -> int | None:
        """Ask vLLM, llama.cpp or Ollama for the most tokens that one call may hold."""
        if not self.is_self_served:
            return None
        with suppress(CallFailed, JudgeError, LookupError, TypeError, ValueError, AttributeError):
            if self.provider in ollama.PROVIDERS:
                return await self._ollama_version.context_length()
            server = self._server
            listed = (await server.json("/models"))["data"]
            own = next((each for each in listed if each["id"] == self.route.name), listed[0])
            if "max_model_len" in own:
                return int(own["max_model_len"])
            root = server._replace(base_url=server.base_url.removesuffix("/v1"))
            return int((await root.json("/props"))["default_generation_settings"]["n_ctx"])
        return None

    def body(self, request: Request) -> dict[str, Any]:
        """Give the JSON that `complete` would post to an OpenAI-style provider."""
        return self.route.body(self.messages_for(request), self.params_for(request))

    def params_for(self, request: Request) -> dict[str, Any]:
        params, schema = dict(self.params), request.reply_schema
        if schema is not None and self.takes_schema:
            strict = schema.get("additionalProperties") is False
            described = {"name": "judgment", "schema": schema, "strict": strict}
            params["response_format"] = {"type": "json_schema", "json_schema": described}
        if self.provider in ollama.PROVIDERS:
            # Otherwise Ollama cuts a long prompt and answers all the same.
            params["extra_body"] = {"truncate": False} | params.get("extra_body", {})
        elif self.spec.window and self.is_self_served and not self.first_defaults:
            prompt = sum(estimate_tokens(each["content"]) for each in request.messages)
            room = self.spec.window - prompt - IMAGE_TOKENS * len(request.images)
            if self._cap_name not in self.spec.params:
                params[self._cap_name] = min(self.reply_cap, max(room, self.spec.window // 8))
        return params

    def messages_for(self, request: Request) -> list[dict[str, Any]]:
        messages = request.chat(encodable)
        # Claude caches only up to a mark. Other providers find the shared prefix themselves.
        marked = "claude" in self.name and self._listing.get("supports_prompt_caching")
        if marked and messages[0]["role"] == "system":
            block = {"type": "text", "text": messages[0]["content"]}
            messages[0]["content"] = [block | {"cache_control": {"type": "ephemeral"}}]
        return messages

    async def _send(self, messages: list[dict[str, Any]], params: dict[str, Any]) -> Reply:
        route = self.route
        if isinstance(route, DirectRoute):
            completion = await self._server.json("/chat/completions", route.body(messages, params))
            try:
                return read_completion({"model": route.name} | completion, self.spec)
            except (ValueError, LookupError, TypeError, AttributeError):
                return Reply(content="", finish_reason="error")  # JSON, but no chat completion
        version = await self._ollama_version.now() if self.provider in ollama.PROVIDERS else None
        response, raw_model = await route.complete(messages, params)
        cost = response._hidden_params.get("response_cost")
        reply = read_completion(response.model_dump(warnings=False), self.spec, cost)
        if raw_model:  # marked where it is the requested name, which release 0.1.0 recorded unread
            version = raw_model + " (Responses API)" * route.name.endswith(raw_model)
        elif self.litellm_echoes_name:
            version = version or UNKNOWN_VERSION
        version = self.echoed_version or version or reply.served_model
        return reply.model_copy(update={"served_model": version})

    @cached_property
    def _server(self) -> Server:
        return server_of(self.spec, self.provider)

    @cached_property
    def _ollama_version(self) -> ollama.OllamaVersion:
        address = base_url(self.spec, "ollama") or ollama.DEFAULT_URL
        return ollama.OllamaVersion(ollama.server(self.name, address), self.route.name)

    @cached_property
    def _cap_name(self) -> str:
        given = (name for name in _REPLY_CAPS if self.spec.params.get(name) is not None)
        return next(given, "max_tokens")

    @property
    def _sizes_ollamas_context(self) -> bool:
        is_open = not self.first_defaults and "num_ctx" not in self.spec.params
        return is_open and self.name.partition("/")[0] in ollama.PROVIDERS

    @property
    def _takes_temperature_zero(self) -> bool:
        given, route = self.spec.params, self.route
        if given.get("thinking") or given.get("reasoning_effort"):
            return False
        if _WANTS_DEFAULT_TEMPERATURE.search(self.name) and not self.first_defaults:
            return False
        if isinstance(route, DirectRoute):
            return route.takes_temperature
        return not route.refusal({"temperature": 0})


def provider_fault(model: Model, reply: Reply) -> Fault | None:
    """Recognize a provider's failure that arrived with status 200, in a new or a stored reply.

    A refusal, a reply that hit its token limit, and blank text that the model spent tokens on
    are the model's own work. So is whatever a function or a local model returns.
    """
    if not isinstance(model, HostedModel) or reply.finish_reason in ("length", "content_filter"):
        return None
    if reply.finish_reason in ("error", "abort"):
        cause = "the provider ended the reply with an error"
    elif not reply.content.strip() and not reply.tokens_out:
        cause = "the provider sent no content and no tokens"
    else:
        return None
    return Fault(kind=UNAVAILABLE, message=f"{model.name}: {cause}.", transport=True)


def retirement_notice(model: Model, days: float) -> str | None:
    """Say so if the provider shuts the model down within this many days."""
    if not isinstance(model, HostedModel) or (found := retirement_of(model.name)) is None:
        return None
    day, successor = found
    if day > (datetime.now(UTC) + timedelta(days=days)).date():
        return None
    instead = f" Its successor is {successor}." if successor else ""
    return f"{model.name} shuts down on {day}, and its calibration ends with it.{instead}"
