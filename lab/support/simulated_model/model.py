"""Like a real model, it remembers nothing: for each request it follows its plan again from the start."""

import json
import re
from collections.abc import Sequence
from typing import Any

from support.fake_server import count_tokens
from support.simulated_model.desk import DESK_SKILLS, EXAMPLE_QUESTIONS
from support.simulated_model.plans import Call, GiveUp, Plan, Skill, ToolOutput

Json = dict[str, Any]
HELP = "I am a simulated model, and know only a few kinds of question. Try: "
STATUS = re.compile(r"\s*\(It is [\d:]+\. You have spent [^()]*\)\s*")  # what step 31 adds to a request


class SimulatedModel:
    def __init__(self, skills: Sequence[Skill] = DESK_SKILLS, example: str = EXAMPLE_QUESTIONS[0]) -> None:
        """The first skill that fits a question is used."""
        self.skills, self.help = skills, HELP + example

    def __call__(self, request: Json) -> Json:
        """The turn that answers a chat completions request."""
        message = self._reply(without_status(request["messages"]))
        usage = {
            "prompt_tokens": count_tokens(request),
            "completion_tokens": count_tokens({"messages": [message]}),
        }
        choice = {
            "index": 0,
            "finish_reason": "tool_calls" if "tool_calls" in message else "stop",
            "message": message,
        }
        body = {
            "model": "simulated",
            "choices": [choice],
            "usage": {**usage, "total_tokens": sum(usage.values())},
        }
        return {"status": 200, "body": body}

    def _reply(self, messages: list[Json]) -> Json:
        asked_at = max((index for index, each in enumerate(messages) if each["role"] == "user"), default=0)
        question = _text(messages[asked_at])
        earlier = "\n".join(_text(each) for each in messages[:asked_at] if each["role"] != "tool")
        plans = (plan for pattern, plan in self.skills if re.search(pattern, question, re.IGNORECASE))
        plan = next(plans, None)
        step = _follow(plan(question, earlier), _outputs(messages[asked_at:])) if plan else self.help
        if isinstance(step, str):
            return {"role": "assistant", "content": step}
        calls = [
            {
                "id": f"call_{len(messages)}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(args)},
            }
            for index, (name, args) in enumerate(step)
        ]
        return {"role": "assistant", "content": None, "tool_calls": calls}


def without_status(messages: list[Json]) -> list[Json]:
    """A real model does not take that line for a question, or for a part of a result."""
    texts = ((message, _text(message)) for message in messages)
    return [
        {**message, "content": STATUS.sub("", text)} if STATUS.search(text) else message
        for message, text in texts
        if message["role"] == "tool" or not STATUS.fullmatch(text)
    ]


def _follow(plan: Plan, outputs: dict[str, list[ToolOutput]]) -> list[Call] | str:
    """The first calls of the plan that have no output yet, or else its answer."""
    try:
        batch = next(plan)
        while True:
            found = [known.pop(0) if (known := outputs.get(_key(*call))) else None for call in batch]
            if None in found:
                return [call for call, output in zip(batch, found, strict=True) if output is None]
            batch = plan.send([output for output in found if output])
    except StopIteration as finished:
        return str(finished.value)
    except GiveUp as reason:
        return str(reason)


def _outputs(messages: list[Json]) -> dict[str, list[ToolOutput]]:
    """What each call gave, in order, by the call's name and arguments."""
    outputs: dict[str, list[ToolOutput]] = {}
    waiting: list[Json] = []
    for message in messages:
        if message["role"] == "assistant":
            waiting = list(message.get("tool_calls") or [])
        elif call := next((each for each in waiting if each.get("id") == message.get("tool_call_id")), None):
            waiting.remove(call)
            try:
                key = _key(call["function"]["name"], json.loads(call["function"]["arguments"] or "{}"))
            except (ValueError, TypeError, KeyError):  # no plan makes such a call
                continue
            outputs.setdefault(key, []).append(ToolOutput(_text(message)))
    return outputs


def _key(name: str, args: Any) -> str:
    return json.dumps([name, args], sort_keys=True)


def _text(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else " ".join(str(part.get("text", "")) for part in content)
