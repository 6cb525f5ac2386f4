"""Runs in the worker: lays out a folder, uses the learner's Workspace on it, and reports what changed."""

import functools
import time
from pathlib import Path
from typing import Any

import autonomy.files  # noqa: F401  (the learner's file imports it)
from grader.api import Scene
from steps.harness.folders import Layout, contents_of, exposed_among, lay_out, watch_for_exposure
from steps.trial.autonomy.player import play_day  # noqa: F401 - a scenario of the trial

FILE_CLOCK_SECONDS = 0.02  # a file's time of change moves in steps of a few milliseconds


def use(
    scene: Scene, layout: Layout, actions: list[list[Any]], root: str = "shop", max_chars: int = 4000
) -> list[dict[str, Any]] | None:
    """An action is a method and its arguments, ["someone writes", path, text], or ["new workspace"]."""
    if not (disk := lay_out(layout)):
        return None
    new_workspace = functools.partial(scene.load().Workspace, disk / root, max_chars)
    workspace, outcomes = new_workspace(), []
    for name, *arguments in actions:
        scene.record(name, ", ".join(f"{argument!r:.100}" for argument in arguments))
        if name == "new workspace":
            workspace = new_workspace()
        elif name == "someone writes":
            scene.clock.use_real_time()
            time.sleep(FILE_CLOCK_SECONDS)
            (disk / root / arguments[0]).write_bytes(arguments[1].encode())
        else:
            outcomes.append(_call(scene, getattr(workspace, name), arguments, disk))
    return outcomes


def _call(scene: Scene, method: Any, arguments: list[Any], disk: Path) -> dict[str, Any]:
    before = contents_of(disk)
    exposed = watch_for_exposure()
    outcome: dict[str, Any] = {}
    try:
        value = method(arguments[0].replace("<disk>", str(disk)), *arguments[1:])
        if isinstance(value, Path):
            value = value.as_posix().replace(disk.as_posix(), "<disk>")
        outcome["value"] = value
        scene.record("returned", f"{value!r:.200}")
    except ValueError as error:
        outcome["refused"] = ascii(str(error))[1:-1]
        scene.record("refused", outcome["refused"])

    after = contents_of(disk)
    return {
        **outcome,
        "changed": {
            name: after.get(name) for name in {**before, **after} if after.get(name) != before.get(name)
        },
        "exposed": exposed_among(exposed, disk, after),
    }
