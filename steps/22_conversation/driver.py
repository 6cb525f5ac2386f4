"""Runs in the worker: plays a conversation through the learner's code, with a stand-in for the model."""

import copy
import json
import re
from typing import Any

from grader.api import Scene, plain
from steps.harness.assistants import ask, open_desk, start_assistant
from steps.harness.servers import WatchedServer
from steps.trial.assistant.player import play_day  # noqa: F401 - a scenario of the trial
from support.assistant.interfaces import ContextTooLong, Message, count_tokens
from transcripts import Transcript

FACT = re.compile(r"#\d{5}")
SUMMARY_CHARS = 360  # about 100 tokens, as the stub's docstring says
MOST_REFUSALS = 60
MOST_SUMMARIES = 1000


class StandInModel:
    """Its summaries keep exactly the facts that it was shown."""

    def __init__(self, scene: Scene, limit: int, server_limit: int, broken: str | None) -> None:
        self.scene, self.limit, self.server_limit, self.broken = scene, limit, server_limit, broken
        self.requests: list[list[Message]] = []
        self.summaries = 0
        self.reply: Message | None = None

    def complete(self, messages: list[Message]) -> Message:
        messages = self._received("complete", messages)
        self.requests.append(messages)
        self.scene.record("sent", _outline(messages))
        if len(self.requests) > MOST_REFUSALS:
            self.scene.fail(
                f"Your code made {len(self.requests)} requests for one reply. Is it an endless loop?"
            )
        if (size := count_tokens(messages)) > self.server_limit:
            self.scene.record(
                "refused", f"ContextTooLong: {size} tokens, and the limit is {self.server_limit}"
            )
            raise ContextTooLong("This conversation is too long for the model.")
        self._break_if("complete")
        self.reply = {
            "role": "assistant",
            "content": f"The reply to {size} tokens.",
            "reasoning_content": ".",
        }
        self.scene.record("reply", self.reply["content"])
        return dict(self.reply)

    def summarize(self, messages: list[Message]) -> str:
        facts = dict.fromkeys(FACT.findall(json.dumps(self._received("summarize", messages))))
        self.summaries += 1
        if self.summaries > MOST_SUMMARIES:
            self.scene.fail(
                f"Your code made {self.summaries} summaries for one reply. Is it an endless loop? "
                "Stop when the conversation gets no shorter."
            )
        self._break_if("summarize")
        self.scene.record("summary", f"of {len(messages)} messages, with the facts {' '.join(facts)}")
        return f"The facts are {' '.join(facts)}. ".ljust(SUMMARY_CHARS, ".")

    def _received(self, method: str, messages: Any) -> list[Message]:
        if not isinstance(messages, list | tuple) or not all(isinstance(each, dict) for each in messages):
            self.scene.fail(f"model.{method} takes a list of messages, and got {messages!r:.100}.")
        received: list[Message] = plain(list(messages))
        return received

    def _break_if(self, method: str) -> None:
        if self.broken == method:
            raise ConnectionError("The server is down.")


def add_question(scene: Scene, history: list[Message], system: str, question: str) -> Any:
    scene.record("history", _outline(history))
    messages = scene.load().add_question(history, system, question)
    scene.record("returned", _outline(messages) if isinstance(messages, list) else repr(messages))
    return messages


def talk(
    scene: Scene, additions: list[list[Message]], limit: int, server_limit: int, broken: str | None = None
) -> list[dict[str, Any]]:
    """Adds each list of messages to what the learner's code last sent, and asks for the next reply."""
    module, rounds = scene.load(), []
    conversation: list[Message] = []
    for new in additions:
        model, given = StandInModel(scene, limit, server_limit, broken), conversation + new
        scene.record("next_reply", f"for {count_tokens(given)} tokens, with model.limit={limit}")
        try:
            ending = {"returned": module.next_reply(copy.deepcopy(given), model)}
        except (ContextTooLong, ConnectionError) as error:
            scene.record("raised", type(error).__name__)
            ending = {"raised": type(error).__name__}
        rounds.append(
            {"requests": model.requests, "summaries": model.summaries, "reply": model.reply, **ending}
        )
        if "raised" in ending or not model.requests:
            break
        conversation = model.requests[-1]
    return rounds


def replay(scene: Scene, transcript: Transcript) -> None:
    client = WatchedServer(scene, transcript["turns"]).client()
    ask(scene, start_assistant(scene, open_desk(scene), client), transcript["question"])


def _outline(messages: list[Any]) -> str:
    def line(message: Any) -> str:
        if not isinstance(message, dict):
            return f"{message!r:.60}"
        ids = [call.get("id") for call in message.get("tool_calls") or []]
        answers = f" ({message['tool_call_id']})" if "tool_call_id" in message else ""
        text = f"calls {ids}" if ids else " ".join(str(message.get("content")).split())
        return f"{message.get('role')}{answers}: {text:.60}"

    return "\n".join([f"{len(messages)} messages", *map(line, messages)])
