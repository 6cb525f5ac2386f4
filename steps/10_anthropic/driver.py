"""Runs in the worker: the learner's run_agent, on the real anthropic SDK and a fake Messages server."""

import functools
import json
from typing import Any

import claude_command_line  # noqa: F401 - loaded now, so that an unguarded main() fails the same way everywhere
from grader.api import Scene
from steps.harness.watching import watched_tool
from support.apis.messages import blocks_of
from support.fake_anthropic import FakeMessagesServer, content_of
from transcripts import Transcript, Turn


class WatchedServer(FakeMessagesServer):
    def __init__(self, scene: Scene, turns: list[Turn]) -> None:
        super().__init__(turns, self._log)
        self.scene = scene

    def _log(self, kind: str, detail: Any) -> None:
        if kind == "complaint":
            self.scene.fail(detail)
        elif kind == "request":
            messages = detail.get("messages") or [{}]
            newest = blocks_of(messages[-1]) if isinstance(messages[-1], dict) else None
            lines = map(_describe, newest if isinstance(newest, list) else [])
            heading = f"request {len(self.requests)}, whose message {len(messages)} is:"
            self.scene.record_json("sent", "\n".join([heading, *lines]), {"request": detail})
        else:
            blocks = content_of(detail)
            for block in blocks:
                if block["type"] == "thinking":
                    self.scene.record("reasoning", block["thinking"])
            said = [_describe(block) for block in blocks if block["type"] != "thinking"]
            self.scene.record(
                "reply", "\n".join([*said, f"stop_reason: {detail['body'].get('stop_reason')!r}"])
            )


def run(
    scene: Scene, turns: list[Turn], questions: list[str], broken_tool: str | None = None
) -> dict[str, Any]:
    """What the last run returned, and the file's own constants."""
    module = scene.load()
    for name, tool in list(module.TOOLS.items()):
        function = _fail if name == broken_tool else tool
        module.TOOLS[name] = functools.wraps(function)(watched_tool(scene, name, function))
        setattr(module, name, module.TOOLS[name])
    client = WatchedServer(scene, turns).client()
    returned = [module.run_agent(client, question) for question in questions][-1]
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        scene.fail(f"run_agent must return (answer, log), and it returned {returned!r:.80}.")
        return {}
    answer, log = returned
    log = log.splitlines() if isinstance(log, str) else log
    scene.record("log", "\n".join(map(str, log)) if isinstance(log, list) else repr(log))
    scene.record("answer", str(answer))
    return {"answer": answer, "log": log, "model": module.MODEL, "tools": module.TOOL_DEFINITIONS}


def replay(scene: Scene, transcript: Transcript) -> dict[str, Any]:
    return run(scene, transcript["turns"], [transcript["question"]])


def _fail(*_: Any, **__: Any) -> None:
    raise ConnectionError


def _describe(block: Any) -> str:
    match block:
        case {"type": "text", "text": text}:
            return str(text)
        case {"type": "tool_use", "id": call_id, "name": name, "input": args}:
            return f"{call_id}: {name}({json.dumps(args)})"
        case {"type": "tool_result", "tool_use_id": call_id}:
            return f"{'error' if block.get('is_error') else 'result'} for {call_id}: {block.get('content')}"
    return repr(block)


def _warm_up() -> None:
    """The SDK builds much on first use. Done here, before the fork, every worker has it for nothing."""
    content = [
        {"type": "thinking", "thinking": "", "signature": ""},
        {"type": "text", "text": "."},
        {"type": "tool_use", "id": "1", "name": "f", "input": {}},
    ]
    client = FakeMessagesServer([{"status": 200, "body": {"content": content, "usage": {}}}]).client()
    client.messages.create(
        model="m", max_tokens=1, messages=[{"role": "user", "content": "."}], tools=[]
    ).to_dict()


_warm_up()
