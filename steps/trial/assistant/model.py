"""Runs in the worker: the simulated model and its server, for one visit.

Like a real model, it knows only what a request holds. It makes its next calls once it sees its last ones,
and if it does not see them, it makes them again, with new ids.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable

from fake_client import text_turn
from grader.api import Scene
from runtime.compaction import SUMMARY_REQUEST
from steps.harness.servers import WatchedServer
from steps.trial.assistant.day import MOST_REQUESTS, SYSTEM, Json, Visit
from steps.trial.assistant.draft import SERIAL
from steps.trial.desk.model import VisitEnded, text_in
from support.apis import responses
from support.assistant.interfaces import count_tokens
from support.replies import decode, function_of

FACT = re.compile(r"\b[a-z]{5}-\d{4}\b")
NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


class Server(WatchedServer):
    def __init__(
        self, scene: Scene, visit: Visit, others: set[str], on_reply: Callable[[], None], wire: bool
    ) -> None:
        """`others` are the day's other customers."""
        super().__init__(scene, self._reply, wire=wire)
        self._visit, self._others, self._on_reply = visit, others, on_reply
        self.context_limit = visit.server_limit
        self._turn = self._closed_until_ns = 0
        self._tries: Counter[int] = Counter()

    def refusal(self, request: Json) -> None:
        """Ends the visit with the first request that a real server refuses, or that is one too many."""
        sent = json.dumps(request)
        if leaked := next((customer for customer in self._others if customer in sent), None):
            self.scene.record("leak", f"this request holds an order of another customer's, {leaked}…")
        if fault := self._not_served(request, sent) or super().refusal(request) or self._unusable(request):
            self.scene.record("server", f"The server refuses request {len(self.requests)}: {fault}.")
            raise VisitEnded
        if len(self.requests) > MOST_REQUESTS:
            self.scene.record("ended", f"The trial ended this run after {MOST_REQUESTS} requests.")
            raise VisitEnded

    def _not_served(self, request: Json, sent: str) -> str | None:
        options = self._visit.options
        if options.get("api") == "responses" and self.api is not responses:
            return "this model is served only on the Responses API"
        if options.get("stream") and not request.get("stream") and SUMMARY_REQUEST not in sent:
            return "this model is too slow for the gateway, unless its reply is streamed"
        return None

    def _unusable(self, request: Json) -> str | None:
        """Some servers need the model's reasoning back, and some parse every call in the history."""
        names = [tool["function"]["name"] for tool in self.api.conversation(request).get("tools") or []]
        if len(set(filter(NAME.fullmatch, names))) < len(names):
            return "each tool needs a name of its own, of at most 64 letters, digits, _ and -"
        if self.api is responses:
            items = request["input"]
            run = items[max((n for n, item in enumerate(items) if item.get("role") == "user"), default=0) :]
            has_calls = any(item.get("type") == "function_call" for item in run)
            has_reasoning = any(item.get("encrypted_content") for item in run)
            return (
                "the reasoning that came with a call is missing" if has_calls and not has_reasoning else None
            )
        messages = request["messages"] if self._visit.is_strict else []
        calls = [call for message in messages for call in message.get("tool_calls") or []]
        if len({call.get("id") for call in calls} - {None, ""}) < len(calls):
            return "each call needs an id of its own"
        for call in calls:
            name, arguments = call["function"].get("name"), call["function"].get("arguments")
            if call.get("type") != "function" or not NAME.fullmatch(str(name)):
                return f"the call {name!r} has no type, or its name is not valid"
            if not (isinstance(arguments, str) and isinstance(decode(arguments), dict)):
                return f"the arguments {arguments!r:.60} are not a JSON object in a string"
        return None

    def _reply(self, request: Json) -> Json:
        messages, visit = request["messages"], self._visit
        said = "\n".join(map(text_in, messages))
        if said.startswith(SUMMARY_REQUEST):
            return text_turn(f"They spoke of {', '.join(dict.fromkeys(FACT.findall(said))) or 'little'}.")
        heard = self._catch_up(messages)
        turn = visit.turns[self._turn]
        needed = [SYSTEM, visit.question, *([] if turn.calls else visit.recalls)]
        lacks = [each for each in needed if each not in said]
        facts = {"heard": heard, "lacks": lacks, "size": count_tokens(messages)}

        text = json.dumps(self._attempt(turn.attempts)).replace(SERIAL, str(len(self.scene.events)))
        for tool in request.get("tools") or []:  # the name of an MCP tool is the learner's choice
            if description := tool["function"].get("description"):
                text = text.replace(f"@{description}@", tool["function"]["name"])
        self._on_reply()
        return {**json.loads(text), "facts": facts}

    def _attempt(self, attempts: list[Json]) -> Json:
        """A fault with "seconds" lasts that long, so a retry with no wait meets it again."""
        now = self.scene.clock.elapsed_ns
        is_new = now >= self._closed_until_ns
        self._tries[self._turn] += is_new
        attempt = attempts[min(self._tries[self._turn], len(attempts)) - 1]
        if is_new:
            self._closed_until_ns = now + round(attempt.get("seconds", 0) * 1e9)
        return attempt

    def _catch_up(self, messages: list[Json]) -> list[list[object]]:
        """Finds the turn that comes next. Returns the arguments and the result of each call before it."""
        asked_at = max((n for n, each in enumerate(messages) if each["role"] == "user"), default=0)
        replied_at = max((n for n, each in enumerate(messages) if each.get("tool_calls")), default=0)
        if replied_at <= asked_at:
            self._turn = 0
            return []
        results = defaultdict(list)
        for message in messages[replied_at + 1 :]:
            results[message.get("tool_call_id")].append(text_in(message))
        heard = [
            [decode(function_of(call).get("arguments")), results[call.get("id")].pop(0)]
            for call in messages[replied_at]["tool_calls"]
        ]
        for number, turn in enumerate(self._visit.turns):
            if any(call.args == args for call in turn.calls for args, _ in heard):
                self._turn = number + 1
        return heard
