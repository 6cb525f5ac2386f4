"""Builds the learner's Agent for a scenario, and replays a transcript through it."""

import json
from typing import Any

import command_line  # noqa: F401 - loaded now, so that an unguarded main() fails the same way everywhere
import tools
from fake_client import fake_client
from given import Result
from grader.api import Scene
from steps.harness.schemas import check_each_schema_once
from steps.harness.servers import WatchedServer
from steps.harness.watching import watched_tool
from transcripts import Transcript

AGENT_FILE = "lab/agent.py"
UNUSED_CLIENT = fake_client([])
RESULT_FIELDS = (
    "question",
    "answer",
    "steps",
    "tool_calls",
    "tokens",
    "stopped_by",
    "duration_ms",
    "messages",
)
SIDE_EFFECT_TOOLS = frozenset(tools.SIDE_EFFECT_TOOLS)


def load_agent(scene: Scene, keep: int | None, server: WatchedServer | None = None) -> Any:
    """A fresh agent.py in which, of steps 4 to 7, only `keep` is the learner's. None keeps them all.

    The rest pass through, so that one step's mistake cannot cost another step's marks.
    """
    scene.patch(tools, "SIDE_EFFECT_TOOLS", set(SIDE_EFFECT_TOOLS))
    check_each_schema_once(scene)
    module = scene.load(AGENT_FILE)
    if keep not in (None, 4):
        module.Agent.over_budget = module.Agent.refuse_call = lambda self, result: None
    if keep not in (None, 5):
        module.Agent.call_model = lambda self, messages: server and server.ask(messages)
        module.execute_call = lambda agent, call: module.run_tool(
            agent, call["name"], json.loads(call["arguments"])
        )
    if keep not in (None, 6):
        module.check_policy = lambda agent, name, args: None
    if keep not in (None, 7):
        module.Agent.on_tool_result = lambda self, result, call, content, elapsed_ms: content
    module.Agent.trace = lambda self, record: scene.record("trace", _summary(record), record=record)
    module.Agent.audit = lambda self, record: scene.record("audit", _summary(record), record=record)
    return module


def build_agent(module: Any, client: Any = UNUSED_CLIENT, **settings: Any) -> Any:
    return module.Agent(client, **{"specs": [], "registry": {}, **settings})


def new_result(module: Any, question: str) -> Any:
    return getattr(module, "Result", Result)(question)


def describe_result(scene: Scene, result: Any) -> dict[str, Any]:
    if not all(hasattr(result, name) for name in RESULT_FIELDS):
        scene.fail(f"run must return its Result, and it returned {result!r:.80}.")
        return {}
    if result.stopped_by:
        scene.record("stopped", str(result.stopped_by))
    else:
        scene.record("answer", str(result.answer))
    return {name: getattr(result, name) for name in RESULT_FIELDS}


def replay(
    scene: Scene, transcript: Transcript, keep: int | None = None, runs: int = 1, field: Any = None
) -> dict[str, Any]:
    """Run the transcript's question with the real tools, and return the last run's result."""
    server = WatchedServer(scene, transcript["turns"] * runs)
    module = load_agent(scene, keep, server)
    settings = {"trace_path": "trace.jsonl" if keep == 7 else None, **transcript.get("settings", {})}
    if field:
        registry = module.build_registry(field.TOOL_SPECS, field)
        settings.update(specs=field.TOOL_SPECS, system=field.SYSTEM, registry=registry)
    _narrate_hooks(scene, module)
    agent = module.Agent(server.client(), **settings)
    agent.registry = {name: watched_tool(scene, name, tool) for name, tool in agent.registry.items()}
    return [describe_result(scene, agent.run(transcript["question"])) for _ in range(runs)][-1]


def _summary(record: Any) -> str:
    if not isinstance(record, dict):
        return repr(record)
    rounded = {key: round(value, 1) if type(value) is float else value for key, value in record.items()}
    return ", ".join(f"{key}={value!r}" for key, value in rounded.items())


def _narrate_hooks(scene: Scene, module: Any) -> None:
    own_policy, own_refusal, own_cut = (
        module.check_policy,
        module.Agent.refuse_call,
        module.Agent.on_tool_result,
    )

    def check_policy(agent: Any, name: str, args: Any) -> Any:
        if (denial := own_policy(agent, name, args)) is not None:
            scene.record("denied", f"{name}: {denial}")
        return denial

    def refuse_call(self: Any, result: Any) -> Any:
        if (refusal := own_refusal(self, result)) is not None:
            scene.record("refused", str(refusal))
        return refusal

    def on_tool_result(self: Any, result: Any, call: Any, content: Any, elapsed_ms: float) -> Any:
        shown = own_cut(self, result, call, content, elapsed_ms)
        if isinstance(shown, str) and isinstance(content, str) and shown != content:
            scene.record("cut", f"from {len(content)} characters to {len(shown)}")
        return shown

    module.check_policy = check_policy
    module.Agent.refuse_call, module.Agent.on_tool_result = refuse_call, on_tool_result
