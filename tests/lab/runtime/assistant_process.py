"""lab/assistant.py as a real process, which can kill itself or wait for another at a chosen point."""

import importlib
import multiprocessing
import os
import runpy
import sys
import threading
from pathlib import Path

import psutil

# A point is just before or after the refund, or just after a SQL statement or either half of a save.
C_POINTS = {"Connection.execute", "fsync", "replace"}
HAS_FORK = "forkserver" in multiprocessing.get_all_start_methods()
PROCESSES = multiprocessing.get_context("forkserver" if HAS_FORK else "spawn")
if HAS_FORK:  # the imports take ten times as long as a run, so they are done once, before the fork
    PROCESSES.set_forkserver_preload([__name__])
sys.path.append(str(Path(__file__).resolve().parents[3] / "lab"))
for _module in ("assistant", "steps.harness.servers"):
    importlib.import_module(_module)


def start(lab, folder, *argv, kill_at=None, start_line=None):
    process = PROCESSES.Process(target=_run, args=(str(lab), str(folder), argv, kill_at, start_line))
    process.start()
    return process


def status_of(process):
    process.join(300)
    return process.exitcode


def _run(lab, folder, argv, kill_at, start_line):
    os.chdir(folder)
    for name in [name for name in os.environ if name.startswith(("AGENT_", "OPENAI_"))]:
        del os.environ[name]
    sys.path.insert(0, os.path.join(lab, "lab"))
    sys.modules["name_clashes"] = sys  # skipped: it would take the preloaded modules for packages
    sys.argv = [os.path.join(lab, "lab", "assistant.py"), *argv]
    if kill_at is not None:
        _kill_at(kill_at)
    if start_line:
        start_line.wait()
    runpy.run_path(sys.argv[0], run_name="__main__")


def _kill_at(point):
    passed = 0

    def watch(frame, event, function):
        nonlocal passed
        if event.startswith("c_"):
            is_point = event == "c_return" and function.__qualname__ in C_POINTS
        else:
            is_point = frame.f_code.co_name == "refund" and frame.f_globals["__name__"] == "tools"
        if is_point and (passed := passed + 1) > point:
            psutil.Process().kill()

    threading.setprofile(watch)
    sys.setprofile(watch)
