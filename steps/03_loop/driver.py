"""Runs in the worker: the learner's loop, with a double in place of every hook.

A double's answer depends on how far the run has got, and not on how often it is asked, since asking
twice breaks no rule.
"""

import builtins
import json
from dataclasses import dataclass, field
from typing import Any

from grader.api import Scene, plain
from steps.harness.agents import build_agent, describe_result, load_agent, replay
from steps.harness.servers import WatchedServer
from steps.trial.desk.player import play_day
from transcripts import Turn

__all__ = ["marathon", "play_day", "replay", "run"]


@dataclass
class Hooks:
    scene: Scene
    server: WatchedServer
    stop_after: int | None = None  # completions, after which over_budget says `stop_name`
    stop_name: str = "max_steps"
    fail_after: int | None = None  # completions, after which call_model says None
    refuse_after: int | None = None  # calls run, after which refuse_call says `refusal`
    refuse_only: int | None = None  # the one call, counted from 0, that refuse_call refuses
    refusal: str = ""
    outputs: list[str] = field(default_factory=lambda: ['"done"'])
    tool_seconds: list[float] = field(default_factory=lambda: [0.0])
    suffix: str = ""  # what on_tool_result adds
    raising: tuple[str, str] = ("", "")  # a hook, and what it raises
    completions: int = 0
    executed: int = 0
    settled: int = 0
    result: Any = None

    def install(self, module: Any) -> None:
        module.Agent.over_budget = lambda _, result: self.over_budget(result)
        module.Agent.refuse_call = lambda _, result: self.refuse_call(result)
        module.Agent.call_model = lambda _, messages: self.call_model(messages)
        module.Agent.on_tool_result = lambda _, result, call, content, elapsed_ms: self.on_tool_result(
            result, call, content, elapsed_ms
        )
        module.execute_call = lambda agent, call: self.execute_call(isinstance(agent, module.Agent), call)

    def note(self, hook: str, text: str, **facts: Any) -> None:
        self.scene.record(hook, text, **facts)
        if self.raising[0] == hook:
            raise getattr(builtins, self.raising[1])(f"raised by {hook}")

    def over_budget(self, result: Any) -> str | None:
        rebuilt, self.result = self.result is not None and self.result is not result, result
        answer = (
            self.stop_name if self.stop_after is not None and self.completions >= self.stop_after else None
        )
        self.note(
            "over_budget", f"says {answer!r}", steps=result.steps, tokens=result.tokens, rebuilt=rebuilt
        )
        return answer

    def call_model(self, messages: Any) -> Any:
        fails = self.completions == self.fail_after
        self.note("call_model", "says None" if fails else "", steps=getattr(self.result, "steps", None))
        if fails:
            self.scene.clock.advance(0.3)
            return None
        self.completions += 1
        return self.server.ask(messages)

    def refuse_call(self, result: Any) -> str | None:
        spent = self.refuse_after is not None and self.executed >= self.refuse_after
        answer = self.refusal if spent or self.settled == self.refuse_only else None
        self.note("refuse_call", f"says {answer!r}", recorded=len(result.tool_calls))
        return answer

    def execute_call(self, with_agent: bool, call: Any) -> str:
        self.note("execute_call", repr(call), call=call, with_agent=with_agent)
        index, self.executed = self.executed, self.executed + 1
        self.scene.clock.advance(self.tool_seconds[index % len(self.tool_seconds)])
        return self.outputs[index % len(self.outputs)]

    def on_tool_result(self, result: Any, call: Any, content: Any, elapsed_ms: Any) -> Any:
        facts = {"call": call, "content": content, "elapsed_ms": elapsed_ms}
        self.note("on_tool_result", f"gets {content!r}", steps=getattr(result, "steps", None), **facts)
        self.settled += 1
        self.scene.clock.advance(0.02)
        return content + self.suffix if isinstance(content, str) else content


def run(
    scene: Scene, turns: list[Turn], questions: list[str], settings: dict[str, Any], hooks: dict[str, Any]
) -> list[dict[str, Any]]:
    module = load_agent(scene, keep=3)
    server = WatchedServer(scene, turns, strict=False, seconds=0.3)
    Hooks(scene, server, **hooks).install(module)
    agent = build_agent(module, server.client(), **settings)
    results = []
    for question in questions:
        scene.clock.advance(60)
        started = scene.clock.elapsed_ns
        results.append((describe_result(scene, agent.run(question)), scene.clock.elapsed_ns - started))
    # Read at the end, so that a second run that reuses the first one's lists is seen to.
    return [{**plain(result), "true_ms": nanoseconds / 1e6} for result, nanoseconds in results]


def marathon(scene: Scene, turns: list[Turn], length: int, settings: dict[str, Any]) -> Any:
    """The first turn, the second `length` times over, then the third. No hook ever says stop."""
    module = load_agent(scene, keep=3)
    server = WatchedServer(scene, turns, strict=False)
    opening, calling, answering = (server.ask([{"role": "user", "content": "Go on."}]) for _ in turns)
    responses = iter([opening, *[calling] * length, answering])
    output = json.dumps("x" * 2000)
    executed: list[Any] = []
    last_request: list[Any] = []

    def call_model(self: Any, messages: Any) -> Any:
        last_request[:] = messages
        return next(responses)

    def execute_call(agent: Any, call: Any) -> str:
        executed.append(call)
        return output

    def whole_results(messages: list[Any]) -> int:
        return sum(isinstance(message, dict) and message.get("content") == output for message in messages)

    module.Agent.call_model, module.execute_call = call_model, execute_call
    result = describe_result(scene, build_agent(module, **settings).run("Go on."))
    return {
        "calls run": len(executed),
        "stopped_by": result["stopped_by"],
        "results kept whole": whole_results(result["messages"]),
        "results sent whole": whole_results(last_request),
    }
