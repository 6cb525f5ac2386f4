"""The way of a request. Each class is a Model: a request goes in, and a completion or a Failure comes out.

Retrying( Metered( Repaired( Chat or Responses ) ) )
"""

import json
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import openai

from support.assistant.interfaces import Model
from support.posting import Refused, post
from support.replies import (
    DONE,
    OUTPUT_ITEMS,
    WAS_CUT,
    Failure,
    Json,
    Show,
    error_in,
    first_choice,
    function_of,
    read_error,
    text_in,
    tokens_in,
    valid_text,
    was_cut,
    with_whole_counts,
)
from support.written_calls import starts_like_a_call

LONGEST_WAIT_SECONDS = 120


def model_for(
    client: openai.OpenAI, repair: Any, streaming: Any, responses: Any, api: str, show: Show | None = None
) -> Model:
    """`repair`, `streaming` and `responses` are your modules. With `show`, the reply is streamed to it."""

    def repaired(show: Show | None) -> Model:
        chat = Chat(client, streaming, show)
        return Repaired(Responses(client, responses, show, chat) if api == "responses" else chat, repair)

    return HoldingBack(repaired, show) if show else repaired(None)


@dataclass
class Chat:
    """The chat completions API, streamed by step 25 if there is a `show`."""

    client: openai.OpenAI
    streaming: Any
    show: Show | None

    def complete(self, request: Json) -> Any:
        messages = [{k: v for k, v in each.items() if k != OUTPUT_ITEMS} for each in request["messages"]]
        request = {**request, "messages": messages}
        if not self.show:
            return post(self.client, "/chat/completions", request)
        request = self.streaming.stream_request(request)
        return post(self.client, "/chat/completions", request, self.streaming.assemble, self.show)


@dataclass
class Responses:
    """The Responses API, through step 28."""

    client: openai.OpenAI
    responses: Any
    show: Show | None
    fallback: Model

    def complete(self, request: Json) -> Any:
        sent = self.responses.to_request(request)
        if "input" not in sent:
            logging.warning("Step 28's to_request gave no input, so this request uses chat completions.")
            return self.fallback.complete(request)
        sent = {**sent, "stream": bool(self.show)}
        body = post(self.client, "/responses", sent, self._final_response, self.show)
        return self.responses.to_completion(body) if isinstance(body, dict) and "output" in body else body

    def _final_response(self, events: Iterator[Any], show: Show) -> Any:
        """An event with no type is a gateway's keep-alive."""
        return self.responses.final_response((e for e in events if e == DONE or "type" in e), show)


@dataclass
class Repaired:
    """Step 21. What comes out is a completion that the loop can use, whatever the server sent."""

    model: Model
    repair: Any

    def complete(self, request: Json) -> Json:
        request, body = {**request, "messages": self.repair.repair_history(request["messages"])}, None
        try:
            body = with_whole_counts(self.model.complete(request))
            if error_in(body) and (error := read_error(200, body)).is_too_long:
                raise Failure("too_long", error.cause)
            if was_cut(request, body):
                raise Failure("too_long", WAS_CUT)
            return _usable(self.repair.repair_reply(body, request))
        except Refused as refused:
            error = read_error(refused.status, refused.body)
            if error.is_too_long:  # found here, so that step 22 works without step 21
                raise Failure("too_long", error.cause) from None
            failure = self.repair.classify_error(refused.status, refused.body)
            raise Failure(failure.kind, failure.cause, max(failure.delay, refused.delay)) from None
        except Failure as failure:
            raise Failure(failure.kind, failure.cause, failure.delay, tokens_in(body)) from None
        except (AttributeError, LookupError, TypeError, ValueError) as fault:
            cause = f"Step 21, 25 or 28 could not read the reply ({type(fault).__name__}: {fault})."
            raise Failure("retry", cause) from fault


def _usable(reply: Any) -> Json:
    message = first_choice(reply).get("message")
    if not message or not isinstance(message, dict):
        raise Failure("retry", read_error(200, reply).cause)
    message = {**message, "role": "assistant"}
    if calls := message.pop("tool_calls", None):  # some servers send an empty list, and others refuse one
        if not all(isinstance(function_of(call).get("name"), str) and "id" in call for call in calls):
            raise Failure("retry", "The reply has a call with no name or no id. See step 21.")
        message["tool_calls"] = calls
    message = json.loads(valid_text(json.dumps(message, ensure_ascii=False)))
    return {**reply, "choices": [{**first_choice(reply), "message": message}]}


@dataclass
class HoldingBack:
    """Streamed text that may be a written call is not shown until step 21 has decided what it is."""

    model_that_shows: Callable[[Show], Model]
    show: Show

    def complete(self, request: Json) -> Json:
        held: str | None = ""  # None once the text is being shown

        def show_or_hold(text: str) -> None:
            nonlocal held
            if held is not None:
                text = held + text
                held = text if starts_like_a_call(text) else None
            if text and held is None:
                self.show(text)

        reply = self.model_that_shows(show_or_hold).complete(request)
        if held is not None and (text := text_in(first_choice(reply)["message"].get("content"))):
            self.show(text)
        return reply


@dataclass
class Metered:
    """Reports each request: when it started, and its completion or its failure."""

    model: Model
    report: Callable[[float, Json | None, Failure | None], object]

    def complete(self, request: Json) -> Json:
        started_at = time.time()
        try:
            reply = self.model.complete(request)
        except Failure as failure:
            self.report(started_at, None, failure)
            raise
        self.report(started_at, reply, None)
        return reply


@dataclass
class Retrying:
    """Step 5's waits. `call_model` goes by a status, and only a Failure's kind can tell two 429s apart."""

    model: Model
    retries: int

    def complete(self, request: Json) -> Json:
        for attempt in range(self.retries):
            try:
                return self.model.complete(request)
            except Failure as failure:
                if failure.kind != "retry" or failure.delay > LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(max(0.5 * 2**attempt, failure.delay))
        return self.model.complete(request)
