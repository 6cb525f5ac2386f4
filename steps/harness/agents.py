"""Builds the learner's Agent for a scenario, and replays a transcript through it."""

from importlib import import_module
from pathlib import Path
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
DOUBLES = {
    int(path.parent.name.partition("_")[0]): import_module(f"steps.{path.parent.name}.double")
    for path in sorted(Path(__file__).parents[1].glob("*/double.py"))
}


def load_agent(scene: Scene, keep: int | None, server: WatchedServer | None = None) -> Any:
    """A fresh agent.py in which, of the hooks, only step `keep`'s are the learner's. None keeps them all.

    The others get their step's double, so that one step's mistake cannot cost another step's points.
    """
    scene.patch(tools, "SIDE_EFFECT_TOOLS", set(SIDE_EFFECT_TOOLS))
    check_each_schema_once(scene)
    module = scene.load(AGENT_FILE)
    for number, double in DOUBLES.items():
        if number in scene.doubles or (double.PASSES_THROUGH and keep not in (None, number)):
            double.install(module, server)
    module.Agent.trace = lambda self, record: scene.record("trace", _summary(record), record=record)
    module.Agent.audit = lambda self, record: scene.record("audit", _summary(record), record=record)
    return module


def add_side_effects(module: Any, names: list[str]) -> None:
    holders: list[Any] = [tools, module]  # the learner may reach the set by either name
    for holder in holders:
        if hasattr(holder, "SIDE_EFFECT_TOOLS"):
            holder.SIDE_EFFECT_TOOLS |= set(names)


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
        add_side_effects(module, list(getattr(field, "SIDE_EFFECT_TOOLS", ())))
        registry = module.build_registry(field.TOOL_SPECS, field)
        settings.update(specs=field.TOOL_SPECS, system=field.SYSTEM, registry=registry)
    narrate_hooks(scene, module)
    agent = module.Agent(server.client(), **settings)
    agent.registry = {name: watched_tool(scene, name, tool) for name, tool in agent.registry.items()}
    return [describe_result(scene, agent.run(transcript["question"])) for _ in range(runs)][-1]


def _summary(record: Any) -> str:
    if not isinstance(record, dict):
        return repr(record)
    rounded = {key: round(value, 1) if type(value) is float else value for key, value in record.items()}
    return ", ".join(f"{key}={value!r}" for key, value in rounded.items())


def narrate_hooks(scene: Scene, module: Any) -> None:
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
