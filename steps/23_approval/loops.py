"""Runs in the worker: the learner's `advance`, with a stand-in for the host."""

import contextlib
import copy
from typing import Any

from grader.api import Scene, plain
from support.assistant.interfaces import Message, NeedsApproval, OutcomeUnknown, ToolCall

Json = dict[str, Any]
NEEDS = {"approval": NeedsApproval, "unknown": OutcomeUnknown}


class Killed(BaseException):
    """The process is dead. The host does nothing more for it, so a `finally` cannot help."""


class StandInHost:
    def __init__(self, scene: Scene, script: Json, saved: Json, kill_at: int | None) -> None:
        """`script` has the "replies" by the length of the conversation, and what each tool "needs"."""
        self.scene, self.script, self.saved, self.kill_at = scene, script, saved, kill_at
        self.log: list[Json] = []

    def ask_model(self, messages: list[Message]) -> Message | None:
        self._note("ask_model", f"{len(messages)} messages", messages=messages)
        reply: Message | None = copy.deepcopy(self.script["replies"].get(str(len(messages))))
        names = [call["function"]["name"] for call in (reply or {}).get("tool_calls") or []]
        self.scene.record("reply", f"calls {', '.join(names)}" if names else str(reply and reply["content"]))
        return reply

    def run_call(self, call: ToolCall, messages: list[Message], decision: str | None = None) -> str:
        replies = [message for message in messages if message.get("role") == "assistant"]
        if not replies or call not in (replies[-1].get("tool_calls") or []):
            self.scene.fail('run_call takes an item of "tool_calls" from the last reply in `messages`.')
        if messages[0].get("role") != "system":
            self.scene.fail("run_call takes the whole conversation: step 24 needs what the model has read.")
        name = call["function"]["name"]
        self._note(
            "run_call", f"{name} ({call['id']}), with decision={decision!r}", call=call, decision=decision
        )
        if (need := self.script["needs"].get(name)) and decision is None:
            self.scene.record("waits", f"run_call raises {NEEDS[need].__name__}")
            raise NEEDS[need]
        return f"The result of {name}."

    def save(self, state: Any) -> None:
        if not isinstance(state, dict) or not state.keys() >= {"messages", "waiting"}:
            self.scene.fail(f'save takes a state with "messages" and "waiting", and got {state!r:.100}.')
        kept = plain({"messages": state["messages"], "waiting": state["waiting"]})
        self._note("save", f"{len(kept['messages'])} messages, waiting={kept['waiting']!r:.60}", state=kept)
        self.saved = kept

    def _note(self, kind: str, text: str, **facts: Any) -> None:
        if len(self.log) == self.kill_at:
            self.scene.record("killed", f"just before {kind}")
            raise Killed
        self.scene.record(kind, text)
        self.log.append(plain({"kind": kind, "saved": self.saved, **facts}))


def advance(scene: Scene, script: Json, state: Json, processes: list[Json]) -> list[Json]:
    """Each process has a "decision", may have a "kill_at", and starts from what the one before saved."""
    reports = []
    for process in processes:
        scene.record("process", f"a new one calls advance, with decision={process.get('decision')!r}")
        host = StandInHost(scene, script, state, process.get("kill_at"))
        with contextlib.suppress(Killed):
            scene.load().advance(copy.deepcopy(state), host, process.get("decision"))
        state = host.saved
        reports.append({"log": host.log, "saved": state})
    return reports
