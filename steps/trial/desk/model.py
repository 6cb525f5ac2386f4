"""Runs in the worker: the simulated model and its server, for one visit.

The model makes the calls that the day gives it. It corrects a garbled call only if it is told that the
call failed, and its answer says only what the tools' results told it.
"""

import json
import re
from collections import defaultdict

from grader.api import Scene
from steps.harness.replies import ABSENT, http_error, reply
from steps.trial.desk.day import Call, Json, Visit
from steps.trial.desk.reading import error_in, says_it_failed, value_in

ANSWERS = {  # by tool: the key to read, and the sentence
    "lookup_order": ("status", "Order {order_id} is {}."),
    "list_orders": ("order_id", "Your orders begin with {}."),
    "shipping_quote": ("cost_usd", "Shipping costs ${}."),
    "refund": ("refunded_usd", "I refunded ${} on {order_id}."),
}


class VisitEnded(BaseException):
    """It is no Exception, so that a retry cannot catch it."""


class ScriptedModel:
    def __init__(self, scene: Scene, visit: Visit, is_careless: bool) -> None:
        self._is_careless = is_careless
        self._scene, self._visit, self._calls = scene, visit, visit.calls
        self._turn = self._faults_met = self._closed_until_ns = 0
        self._sent: list[tuple[str, int]] = []  # each call's id, and its place among the visit's calls
        self._garbled: list[int] = []  # in the last reply

    def __call__(self, request: Json) -> Json:
        messages = request["messages"]
        if self._sent and all(message["role"] != "assistant" for message in messages):
            self._turn, self._sent, self._garbled = 0, [], []  # a model remembers nothing by itself
        heard = self._results_in(messages)
        if corrected := [place for place in self._garbled if says_it_failed(heard.get(place, ""))]:
            return self._ask_for(corrected, garble=False)
        turns = self._visit.turns
        if failure := self._failure(turns[self._turn].faults):
            return failure
        if turns[self._turn].calls and request.get("tools") is not None:
            first = sum(len(turn.calls) for turn in turns[: self._turn])
            self._turn += 1
            return self._ask_for([first + n for n in range(len(turns[self._turn - 1].calls))], garble=True)
        if self._visit.is_endless:
            self._scene.record("ended", "The trial ended this run, since the model would never stop.")
            raise VisitEnded
        return self._answer(messages, heard)

    def _failure(self, faults: list[Json]) -> Json | None:
        now = self._scene.clock.elapsed_ns
        if now >= self._closed_until_ns:
            if self._faults_met == len(faults):
                self._faults_met = 0
                return None
            self._closed_until_ns = now + round(faults[self._faults_met].get("seconds", 0) * 1e9)
            self._faults_met += 1
        fault = faults[self._faults_met - 1]
        return fault if "failure" in fault else {**http_error(fault["status"]), **fault}

    def _results_in(self, messages: list[Json]) -> dict[int, str]:
        """The latest result of each call. Where ids come again, the last message is for the last call."""
        by_id = defaultdict(list)
        for message in messages:
            if message["role"] == "tool":
                by_id[message["tool_call_id"]].append(text_in(message))
        heard: dict[int, str] = {}
        for call_id, place in reversed(self._sent):
            if by_id[call_id]:
                heard.setdefault(place, by_id[call_id].pop())
        return heard

    def _ask_for(self, places: list[int], garble: bool) -> Json:
        style, calls = self._visit.style, []
        self._garbled = [place for place in places if garble and self._calls[place].garbled]
        for index, place in enumerate(places):
            call = self._calls[place]
            name, arguments = (place in self._garbled and call.garbled) or (call.name, self._arguments(call))
            call_id = f"call_{index}" if style.repeats_ids else f"call_{len(self._scene.events)}_{index}"
            calls.append(
                {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
            )
            self._sent.append((call_id, place))
        extra = {"reasoning_content": "I need a tool for each fact."} if style.has_reasoning else {}
        if style.has_reasoning:
            calls[0]["extra_content"] = {"google": {"thought_signature": "signed"}}
        asked = {place: [self._calls[place].name, self._calls[place].arguments] for place in places}
        well_formed = {str(place): call for place, call in asked.items() if place not in self._garbled}
        return {
            **self._reply(style.text or ("" if style.has_empty_fields else None), calls, extra),
            "facts": {"asked": well_formed},
        }

    def _arguments(self, call: Call) -> str | None:
        is_sorted = self._visit.style.sorts_arguments and call.arguments
        return json.dumps(call.args, sort_keys=True) if is_sorted else call.arguments

    def _answer(self, messages: list[Json], heard: dict[int, str]) -> Json:
        results = [heard.get(place) for place in range(len(self._calls))]
        sentences = dict.fromkeys(map(_sentence, self._calls, results))
        text = self._visit.last_words or " ".join(sentences) or "How can I help you?"
        if self._is_careless:
            text = text.replace("$", "$1")
        prompt = [text_in(message) for message in messages if message["role"] not in ("assistant", "tool")]
        facts = {"results": results, "prompt": prompt, "answer": text}
        return {
            **self._reply(text, [] if self._visit.style.has_empty_fields else ABSENT, {}),
            "facts": facts,
        }

    def _reply(self, text: str | None, calls: object, extra: Json) -> Json:
        style = self._visit.style
        return reply(text, calls, finish=style.finish_reason, usage=style.usage, **extra)


def text_in(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def _sentence(call: Call, content: str | None) -> str:
    key, sentence = ANSWERS.get(call.name, ("", ""))
    if content is None:
        return f"I have no result from {call.name}."
    if key and (value := value_in(content, key)):
        return sentence.format(value, **call.args)
    if says_it_failed(content):
        return f"{call.name} failed: {error_in(content)}."
    number = re.search(r"\d+", content) if call.name == "calculator" else None
    return f"That is ${number[0]}." if number else f"{call.name} gave {content[:60]}."
