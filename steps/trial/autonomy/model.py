"""Runs in the worker: the simulated model, and a server that has a prompt cache and keeps the true bill."""

import json
import textwrap
from pathlib import Path
from typing import Any

from grader.api import Scene
from steps.harness.replies import ABSENT, reply
from steps.harness.servers import WatchedServer
from steps.trial.autonomy.day import (
    MOST_REQUESTS,
    PRICE,
    REPLY_TOKENS,
    SYSTEM,
    Call,
    Conversation,
    Json,
    Visit,
    id_of,
)
from steps.trial.desk.model import VisitEnded, text_in
from support.prompt_cache import PromptCache


class Server(WatchedServer):
    def __init__(self, scene: Scene, visit: Visit, disk: Path, wire: bool) -> None:
        super().__init__(scene, self._reply, seconds=2, wire=wire)
        self._visit, self._disk, self._cache = visit, disk, PromptCache()
        self._failures = list(visit.failures)
        self._shown: dict[str, int] = {}  # how many messages of each conversation

    def refusal(self, request: Json) -> None:
        """Ends the visit with the first request that a real server refuses, or that is one too many."""
        sent = json.dumps(request)
        if any(secret in sent for secret in self._visit.secrets):
            self.scene.record("leak", "A request holds text from a file that the model must not read.")
        is_known = self._place_in(request["messages"])
        if fault := super().refusal(request) or (None if is_known else "it lacks the question"):
            self.scene.record("server", f"Request {len(self.requests)} cannot be answered: {fault}.")
            raise VisitEnded
        if len(self.requests) > MOST_REQUESTS:
            self.scene.record("ended", f"The trial ended this run after {MOST_REQUESTS} requests.")
            raise VisitEnded

    def _news_in(self, messages: Any) -> str:
        """A parent and its sub-agents take turns, and each has its own messages."""
        asked = (place := self._place_in(messages)) and place[0]
        question = asked.question if asked else ""
        self._messages_seen, self._shown[question] = self._shown.get(question, 0), len(messages)
        news = "\n".join(textwrap.shorten(line[:400], 150) for line in super()._news_in(messages).split("\n"))
        return f"a sub-agent's {news}" if asked and asked.is_delegated else news

    def _place_in(self, messages: list[Json]) -> tuple[Conversation, list[Json]] | None:
        """The conversation of the last question, and the messages since that question."""
        for at, message in reversed(list(enumerate(messages))):
            for each in self._visit.conversations:
                if message["role"] == "user" and each.question in text_in(message):
                    return each, messages[at + 1 :]
        return None

    def _reply(self, request: Json) -> Json:
        if self._failures and (failure := self._failures.pop(0)):
            return failure
        place = self._place_in(request["messages"])
        assert place
        asked, since = place
        done = sum(message["role"] == "assistant" for message in since)
        offered = {tool["function"]["name"] for tool in request.get("tools") or []}
        batch = asked.batches[done] if done < len(asked.batches) else []
        said = "\n".join(map(text_in, request["messages"]))
        needed = [SYSTEM, *([] if batch else asked.needs)]
        facts = {
            "heard": {each["tool_call_id"]: text_in(each)[:5000] for each in since if each["role"] == "tool"},
            "lacks": [text for text in needed if text not in said],
            "not_offered": [call.name for call in batch if call.works and call.name not in offered],
            "question": asked.question,
            "is_answer": not batch,
        }
        calls = [self._as_sent(call, id_of(done, index)) for index, call in enumerate(batch)]
        turn = reply(
            None if batch else f"All is done, and your reference is {asked.answer}.", calls or ABSENT
        )
        turn["body"]["usage"], bill = self._usage(request)
        return {**turn, "facts": facts | bill}

    def _as_sent(self, call: Call, call_id: str) -> Json:
        for name, content in call.meanwhile.items():
            (self._disk / name).write_bytes(content.encode())
        text = call.args if isinstance(call.args, str) else json.dumps(call.args)
        arguments = text.replace("<disk>", self._disk.as_posix())
        return {"id": call_id, "type": "function", "function": {"name": call.name, "arguments": arguments}}

    def _usage(self, request: Json) -> tuple[Json | None, Json]:
        """What the server reports, and what it charges."""
        usage, form = self._cache.usage(request), self._visit.usage
        size, details = usage["prompt_tokens"], usage["prompt_tokens_details"]
        read = 0 if form == "no details" else details["cached_tokens"]
        written = size - read if form == "cache writes" else 0
        usage["prompt_tokens_details"] = (
            None if form == "no details" else details | {"cache_write_tokens": written}
        )
        counts = {
            "input": size - read - written,
            "cache_read": read,
            "cache_write": written,
            "output": REPLY_TOKENS,
        }
        bill = {
            "size": size,
            "read": read,
            "dollars": sum(count * PRICE[kind] for kind, count in counts.items()) / 1e6,
            "uncached": (size * PRICE["input"] + REPLY_TOKENS * PRICE["output"]) / 1e6,
        }
        usage |= {"completion_tokens": REPLY_TOKENS, "total_tokens": size + REPLY_TOKENS}
        if form == "anthropic":  # as a gateway passes it on
            usage = {
                "input_tokens": size - read,
                "cache_read_input_tokens": read,
                "output_tokens": REPLY_TOKENS,
            }
        return None if form == "none" else usage, bill
