"""A client for a real endpoint, which remembers what the server replied."""

import json
import os
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from transcripts import Turn, message_of

URL_VARIABLES = ("AGENT_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE")
NO_ENDPOINT = (
    "No endpoint is set. Set AGENT_BASE_URL (for Ollama, http://localhost:11434/v1) and AGENT_MODEL, or "
    "OPENAI_API_KEY for OpenAI: see docs/going-live.md. To run offline, use --scripted loop."
)


def endpoint_is_set() -> bool:
    return any(os.environ.get(name, "").strip() for name in (*URL_VARIABLES, "OPENAI_API_KEY"))


class ListeningHttpClient(openai.DefaultHttpxClient):
    """Keeps each reply as a transcript turn. `call_model` hides errors, so this is how we can name them."""

    def __init__(self) -> None:
        super().__init__()
        self.turns: list[Turn] = []

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            response = super().send(request, **options)
        except httpx2.TransportError as error:
            timed_out = isinstance(error, httpx2.ReadTimeout)
            self.turns.append({"failure": "timeout" if timed_out else "connection"})
            raise
        try:
            body = response.json()
        except ValueError:
            body = response.text
        self.turns.append({"status": response.status_code, "body": body})
        return response


class Endpoint:
    def __init__(self, timeout: float = 120) -> None:
        url = next(filter(None, (os.environ.get(name, "").strip() for name in URL_VARIABLES)), None)
        self.key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not endpoint_is_set():
            raise ValueError(NO_ENDPOINT)
        if url and urlsplit(url).scheme not in ("http", "https"):
            raise ValueError(f"The endpoint {url!r} must begin with http:// or https://.")
        self.http = ListeningHttpClient()
        # The SDK's own two retries would turn the agent's two attempts into six.
        self.client = openai.OpenAI(
            base_url=url, api_key=self.key or "none", max_retries=0, timeout=timeout, http_client=self.http
        )

    def turns(self) -> list[Turn]:
        """The replies so far, without the key, which some servers quote in their errors."""
        text = json.dumps(self.http.turns)
        if len(self.key) >= 8:  # a shorter one is a placeholder, and may be an ordinary word
            text = text.replace(self.key, "[key]")
        turns: list[Turn] = json.loads(text)
        return turns

    def trouble(self, model: str) -> str | None:
        """One line on why the last request failed, or None if it did not."""
        turns = self.turns()
        if not turns or message_of(turns[-1]):
            return None
        url, status = self.client.base_url.copy_with(userinfo=b""), turns[-1].get("status")
        if turns[-1].get("failure") == "timeout":
            return f"{url} did not reply in time. Give it longer with --timeout SECONDS."
        if status is None:
            return f"Cannot connect to {url}. Is the server running, and is AGENT_BASE_URL right?"
        said = f"({status}: {_error_text(turns[-1]['body'])})"
        if status in (401, 403):
            return f"{url} refused the key. Check OPENAI_API_KEY. {said}"
        if status == 404:
            return f"{url} has no model {model!r}, or the URL lacks its /v1. Check AGENT_MODEL. {said}"
        return f"{url} gave no completion for the model {model!r}. {said}"


def _error_text(body: Any) -> str:
    for key in ("error", "message", "detail"):
        if isinstance(body, dict) and body.get(key):
            body = body[key]
    return " ".join(str(body).split())[:300]
