"""A fake server's prompt cache. Like a real one, it matches only the exact start of an earlier request."""

import json
import os
from collections.abc import Callable
from typing import Any

from support.fake_server import CHARACTERS_PER_TOKEN

Json = dict[str, Any]
LEAST_TOKENS, BLOCK_TOKENS = 1024, 128  # as at OpenAI


class PromptCache:
    def __init__(self) -> None:
        self._prompts: list[str] = []

    def usage(self, request: Json) -> Json:
        """The counts of a request's input. The server reads the tools first, and then the messages."""
        prompt = json.dumps(
            [request.get("tools") or [], request["messages"]], ensure_ascii=False, sort_keys=True
        )
        shared = max((len(os.path.commonprefix([prompt, earlier])) for earlier in self._prompts), default=0)
        self._prompts.append(prompt)
        cached = shared // CHARACTERS_PER_TOKEN // BLOCK_TOKENS * BLOCK_TOKENS
        details = {"cached_tokens": cached if cached >= LEAST_TOKENS else 0}
        return {"prompt_tokens": len(prompt) // CHARACTERS_PER_TOKEN, "prompt_tokens_details": details}

    def around(self, model: Callable[[Json], Json]) -> Callable[[Json], Json]:
        """The same model, whose usage now has the cached tokens."""

        def cached_model(request: Json) -> Json:
            turn = model(request)
            turn["body"]["usage"] |= self.usage(request)
            return turn

        return cached_model
