"""Runs in the worker: gives the learner's `delegate` a parent, and a `work` that follows a script."""

import copy
from dataclasses import asdict
from typing import Any

from autonomy.delegation import Budget, Worker
from grader.api import Scene
from steps.trial.autonomy.player import play_day  # noqa: F401 - a scenario of the trial
from support.toolbox import Tool

Json = dict[str, Any]
ERRORS = {error.__name__: error for error in (RuntimeError, KeyboardInterrupt)}


def delegate(scene: Scene, parent: Json, tasks: list[Json]) -> list[Json]:
    """One parent hands out each task in turn.

    A task has "task", "tools" and "answer". It may have what the child "spends", "reads" and "raises", and a
    task that it "delegates".
    """
    function = scene.load().delegate
    tools = {name: Tool(name, "A tool.", {}, str, **declared) for name, declared in parent["tools"].items()}
    budget = Budget(**parent["budget"])
    worker = Worker(parent["messages"], dict(tools), budget, set(parent["has_read"]), parent["depth"])

    def describe(each: Worker) -> Json:
        return {
            "messages": copy.deepcopy(each.messages),
            "tools": sorted(
                name if tool == tools.get(name) else f"another {name}" for name, tool in each.tools.items()
            ),
            "budget": asdict(each.budget),
            "has_read": sorted(each.has_read),
            "depth": each.depth,
        }

    def hand_out(giver: Worker, task: Json) -> Json:
        outcome: Json = {"children": []}

        def work(child: Worker) -> Any:
            outcome["children"].append(describe(child))
            scene.record(
                "work", f"a child at depth {child.depth}, with {list(child.tools)} and {child.budget}"
            )
            child.messages.append({"role": "assistant", "content": "Some notes that only the child needs."})
            child.has_read.update(task.get("reads", []))
            for name, amount in task.get("spends", {}).items():
                setattr(child.budget, name, getattr(child.budget, name) - amount)
            if "delegates" in task:
                outcome["inner"] = hand_out(child, task["delegates"])
            if "raises" in task:
                raise planned
            return task["answer"]

        planned = ERRORS[task.get("raises", "RuntimeError")]("the child broke down")
        scene.record("delegate", f"{task['task']!r} with {task['tools']}")
        try:
            outcome["value"] = function(giver, task["task"], list(task["tools"]), work)
            scene.record("returned", repr(outcome["value"]))
        except BaseException as error:
            if error is not planned:
                raise
            outcome["raised"] = task["raises"]
        return {**outcome, "parent": describe(giver)}

    return [hand_out(worker, task) for task in tasks]
