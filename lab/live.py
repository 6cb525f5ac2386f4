"""Given. A client for the real endpoint that the environment names, and advice for when it fails."""

import json
import os
from typing import Any

import httpx2
import openai

from given import MODEL
from support.endings import error_text
from support.live_http import LiveHttpClient, is_on_this_machine, origin
from transcripts import Turn, message_of

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_URL_VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
URL_VARIABLES = ("AGENT_BASE_URL", *OPENAI_URL_VARIABLES)
NO_ENDPOINT = (
    "No endpoint is set. Set AGENT_BASE_URL (for Ollama, http://localhost:11434/v1) and AGENT_MODEL, or "
    "OPENAI_API_KEY for OpenAI: see docs/going-live.md. To run offline, use --scripted loop."
)
# Ollama gives a model 4,096 tokens unless it is told otherwise, and drops the rest with no error. This
# leaves room for the reply, and for text that has more tokens than we estimate.
SMALL_CONTEXT_TOKENS = 2800
LEAST_ROOM_TOKENS = 1000


def endpoint_is_set() -> bool:
    return any(map(_variable, (*URL_VARIABLES, "OPENAI_API_KEY")))


class Endpoint:
    def __init__(self, timeout: float = 120) -> None:
        if not endpoint_is_set():
            raise ValueError(NO_ENDPOINT)
        named_by = next(filter(_variable, URL_VARIABLES), "OPENAI_BASE_URL")
        url = url_in(named_by, OPENAI_URL)
        self.url = url.copy_with(userinfo=b"")  # as messages show it

        # A key goes only to the server that it is for.
        openais = [httpx2.URL(OPENAI_URL), *(url_in(each, OPENAI_URL) for each in OPENAI_URL_VARIABLES)]
        is_openais = origin(url) in map(origin, openais)
        has_own_key = named_by == "AGENT_BASE_URL" and _variable("AGENT_API_KEY")
        self.key_variable = "OPENAI_API_KEY" if is_openais and not has_own_key else "AGENT_API_KEY"
        key = key_in(self.key_variable)

        self.http = LiveHttpClient(url, key, timeout)
        account: Any = (
            {} if is_openais else dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit)
        )
        self.client = openai.OpenAI(
            base_url=url,
            api_key=key or "none",
            max_retries=0,  # the SDK's own two retries would turn the agent's two attempts into six
            timeout=timeout,
            default_headers=account,
            http_client=self.http,
        )

    def turns(self) -> list[Turn]:
        """The replies so far. They do not hold the key."""
        return list(self.http.turns)

    def room_for_messages(self, specs: list[Any]) -> int | None:
        """The tokens that fit beside these tools, if this may be a server with a small context."""
        if self.url.scheme == "https" and not is_on_this_machine(self.url):
            return None
        return max(SMALL_CONTEXT_TOKENS - len(json.dumps(specs)) // 4, LEAST_ROOM_TOKENS)

    def trouble(self, model: str) -> str | None:
        """One line on why the last request failed, or None if it did not."""
        last = self.http.turns[-1] if self.http.turns else None
        if not last or "stream" in last or message_of(last):
            return None
        if last.get("failure") == "timeout":
            return f"{self.url} did not reply in time. Give it longer with --timeout SECONDS."
        if "failure" in last:
            return cannot_connect(self.url)
        said = f"({last['status']}: {error_text(last['body'])})"
        return self.setup_trouble() or f"{self.url} gave no completion for the model {model!r}. {said}"

    def setup_trouble(self) -> str | None:
        """Which setting to check, if the last reply says that the key or the model is wrong."""
        last, url, model = self.http.turns[-1] if self.http.turns else {}, self.url, self.http.model
        status, body = last.get("status"), last.get("body")
        said = f"({status}: {error_text(body)})"
        if status in (401, 403):
            unsent = self.key_variable == "AGENT_API_KEY" and _variable("OPENAI_API_KEY")
            aside = " OPENAI_API_KEY is not sent to AGENT_BASE_URL." if unsent else ""
            return f"{url} refused the key. Check {self.key_variable}.{aside} {said}"
        if status in (404, 410) or (not message_of(last) and "model_not_found" in str(body)):
            default = " That model is only the lab's default, and may be retired." if model == MODEL else ""
            return (
                f"{url} has no model {model!r}, or the URL lacks its /v1.{default} To choose another, set "
                "AGENT_MODEL or give --model. "
                f"The server lists its models at {str(url).rstrip('/')}/models. {said}"
            )
        return None


def cannot_connect(url: httpx2.URL) -> str:
    proxies = [name for name in os.environ if name.lower() in (f"{url.scheme}_proxy", "all_proxy")]
    if proxies and not is_on_this_machine(url):
        return f"Cannot connect to {url}. {proxies[0]} is set. To avoid it, add {url.host} to NO_PROXY."
    return f"Cannot connect to {url}. Is the server running, and is AGENT_BASE_URL right?"


def key_in(variable: str) -> str:
    """A key that a header cannot hold would be quoted in the error, so it is refused here."""
    key = _variable(variable)
    if not (key.isascii() and key.isprintable()):
        raise ValueError(f"{variable} has a character that no key has, such as a line break.")
    return key


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def url_in(variable: str, default: str) -> httpx2.URL:
    """The message does not quote the value, since that may hold a password, or be a key by mistake."""
    try:
        if (url := httpx2.URL(_variable(variable) or default)).scheme in ("http", "https") and url.host:
            return url
    except httpx2.InvalidURL:
        pass
    raise ValueError(f"{variable} must begin with http:// or https://, as in http://localhost:11434/v1.")
