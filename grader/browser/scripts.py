"""Runs a lesson's `python FILE ...` or `python -c CODE` as a scenario, so that it has a time limit."""

import os
import runpy
import sys
from contextlib import closing
from pathlib import Path
from types import ModuleType

from rich.text import Text

from grader.checking.runner import Runner
from grader.course import Course
from grader.sandbox.exchange import Allowance
from grader.terminal import inert, say, say_labelled, show
from grader.worker.limits import IMPORT_SECONDS
from grader.worker.scene import Scene
from grader.worker.sources import MARKER


def run_python(course: Course, arguments: list[str]) -> int:
    """Shows what it printed, and returns its exit status."""
    assert Runner.own_workers
    request = {"driver": __name__, "scenario": script.__name__, "inputs": {"arguments": arguments}}
    unused = {"file": "", "needs": [], "modules": {}, "doubles": [], "trace_returns": False}
    with closing(Runner.own_workers(course, course.working_copy())) as workers:
        seen = workers.run({**request, **unused}, Allowance(IMPORT_SECONDS)).seen
    show(Text(inert(seen.output.rstrip()), no_wrap=True, overflow="ignore"))
    if not (fault := seen.stopped or seen.raised):
        return int(seen.value)
    say(("✗ ", "red"), f"{fault.type}: {fault.message}" if fault.type else fault.message)
    if fault.where:
        say_labelled(("at", "dim"), "{}:{} in {}".format(*fault.where), indent=2)
    return 1


def script(scene: Scene, arguments: list[str]) -> int:
    os.chdir(Path.home())  # the lab, so that the page keeps the files that it writes
    scene.patch(sys, "argv", arguments)
    loaded = _take_lab_modules()  # the script gets fresh ones, as in a new process
    try:
        if arguments[0] == "-c":
            exec(arguments[1], {"__name__": "__main__"})
        else:
            runpy.run_path(arguments[0], {MARKER: arguments[0]}, "__main__")
    except SystemExit as end:
        return int(bool(end.code))
    finally:
        _take_lab_modules()
        sys.modules.update(loaded)
    return 0


def _take_lab_modules() -> dict[str, ModuleType]:
    files = {name: str(getattr(module, "__file__", "")) for name, module in sys.modules.copy().items()}
    names = [name for name, file in files.items() if file.startswith(f"{Path.home()}/lab/")]
    return {name: sys.modules.pop(name) for name in names}
