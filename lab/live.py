"""Given. A client for a real endpoint, which remembers what the server replied."""

import json
import os
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from given import MODEL
from support.endings import error_text
from transcripts import Turn, message_of

URL_VARIABLES = ("AGENT_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE")
BODY_HEADERS = ("content-encoding", "content-length")
NO_ENDPOINT = (
    "No endpoint is set. Set AGENT_BASE_URL (for Ollama, http://localhost:11434/v1) and AGENT_MODEL, or "
    "OPENAI_API_KEY for OpenAI: see docs/going-live.md. To run offline, use --scripted loop."
)


def endpoint_is_set() -> bool:
    return any(os.environ.get(name, "").strip() for name in (*URL_VARIABLES, "OPENAI_API_KEY"))


class ListeningHttpClient(openai.DefaultHttpxClient):
    """Keeps each reply as a transcript turn. `call_model` hides errors, so this is how we can name them."""

    def __init__(self, key: str = "") -> None:
        super().__init__()
        self.key = key
        self.turns: list[Turn] = []

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            response = super().send(request, **options)
        except httpx2.TransportError as error:
            timed_out = isinstance(error, httpx2.ReadTimeout)
            self.turns.append({"failure": "timeout" if timed_out else "connection"})
            raise
        if response.is_error:
            response.read()
            headers = {name: value for name, value in response.headers.items() if name not in BODY_HEADERS}
            text = self.without_key(response.text)
            response = httpx2.Response(response.status_code, headers=headers, text=text, request=request)
        elif options.get("stream"):
            return response  # the caller reads it as it arrives
        try:
            body = response.json()
        except ValueError:
            body = response.text
        self.turns.append({"status": response.status_code, "body": body})
        return response

    def without_key(self, text: str) -> str:
        """Some servers quote the key in their errors, and errors end up in logs."""
        is_placeholder = len(self.key) < 8  # such as "none", which is also an ordinary word
        return text if is_placeholder else text.replace(self.key, "[key]")


class Endpoint:
    def __init__(self, timeout: float = 120) -> None:
        url = next(filter(None, (os.environ.get(name, "").strip() for name in URL_VARIABLES)), None)
        self.key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not endpoint_is_set():
            raise ValueError(NO_ENDPOINT)
        if url and urlsplit(url).scheme not in ("http", "https"):
            raise ValueError(f"The endpoint {url!r} must begin with http:// or https://.")
        self.http = ListeningHttpClient(self.key)
        # The SDK's own two retries would turn the agent's two attempts into six.
        self.client = openai.OpenAI(
            base_url=url, api_key=self.key or "none", max_retries=0, timeout=timeout, http_client=self.http
        )

    def turns(self) -> list[Turn]:
        """The replies so far, without the key."""
        turns: list[Turn] = json.loads(self.http.without_key(json.dumps(self.http.turns)))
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
        said = f"({status}: {error_text(turns[-1]['body'])})"
        if status in (401, 403):
            return f"{url} refused the key. Check OPENAI_API_KEY. {said}"
        if status in (404, 410) or "model_not_found" in str(turns[-1]["body"]):
            default = " That model is only the lab's default, and may be retired." if model == MODEL else ""
            return (
                f"{url} has no model {model!r}, or the URL lacks its /v1.{default} To choose another, set "
                f"AGENT_MODEL or give --model. The server lists its models at {url.join('models')}. {said}"
            )
        return f"{url} gave no completion for the model {model!r}. {said}"
