"""Runs in the worker: the learner's scorer and statistics."""

from typing import Any

from grader.api import Scene
from support import evals
from support.evals import Case, Run


def score(scene: Scene, attempts: list[tuple[Case, Run]]) -> list[Any]:
    module, results = scene.load(), []
    for case, run in attempts:
        scene.record("case", repr(case))
        scene.record("run", repr(run))
        results.append(module.score(case, run))
        scene.record("returned", repr(results[-1]))
    return results


def call(scene: Scene, function: str, each_with: list[list[Any]]) -> list[Any]:
    module, results = scene.load(), []
    for arguments in each_with:
        value = getattr(module, function)(*arguments)
        scene.record("returned", f"{value!r} for {function}{tuple(arguments)}")
        results.append(list(value) if isinstance(value, tuple) else value)
    return results


def report(scene: Scene, attempts: dict[str, list[tuple[Case, Run]]]) -> list[str]:
    return evals.report(scene.load(), attempts)
