"""A file gets the same score with the sandbox on or off, whatever else the machine has installed."""

import pytest

from grader.checking.runner import Runner
from grader.worker import limits
from tests.helpers import AGENT, COURSE, KEY, edited, failures, in_step, on_import

pytestmark = [pytest.mark.slow, pytest.mark.windows]
ASKS = "response = self.call_model(result.messages)"
WORK = "started = time.process_time()\nwhile time.process_time() - started < {}: pass"
SPINNER = """
import contextlib, threading
@contextlib.contextmanager
def spinner():
    done = []
    def spin():
        while not done:
            print(".", end="")
            time.sleep(0.1)
    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield
    finally:
        done.append(True)
        thread.join()
"""
SLOW_WITH_STATE = f"""
from tools import SIDE_EFFECT_TOOLS as RISKY
Path("logs").mkdir()
SQUARES = {{}}
for n in range(50_000):
    SQUARES[n] = n * n
{WORK.format(0.1)}
"""
# Each has the steps that it could affect.
HABITS = {
    "a real client that is never called": (
        on_import("CLIENT = openai.OpenAI(api_key='made-up', base_url='https://example.invalid/v1')"),
        [5],
    ),
    "the lab's data": (
        on_import(
            "for folder in (Path(tools.__file__).parent, Path(__file__).resolve().parent, Path('lab')):\n"
            "    assert len(json.loads((folder / 'orders.json').read_text())) == len(tools.ORDERS)"
        ),
        [2],
    ),
    "a file made by touch": (on_import("Path('log').touch()\nPath('log').read_text()"), [1]),
    "its own source": (in_step(1, "import inspect\nassert 'def ' in inspect.getsource(dispatch)"), [1]),
    "the lab's modules": (on_import("import fake_client, live, particles, printing, retrieval"), [1]),
    "a wait at import": (on_import("import threading\nthreading.Event().wait(0.1)"), [1]),
    "a slow import that leaves things behind": (
        edited(
            on_import(SLOW_WITH_STATE),
            "if name not in SIDE_EFFECT_TOOLS:",
            "if Path('logs/policy').write_text(str(SQUARES[7])) and name not in RISKY:",
        ),
        [6],
    ),
    "an event loop's clock": (
        on_import("import asyncio\nLOOP = asyncio.new_event_loop()").replace(
            b"time.perf_counter", b"LOOP.time"
        ),
        [3],
    ),
    "pprint each turn": (
        edited(on_import("import pprint"), ASKS, f"pprint.pp(result.messages); {ASKS}"),
        [3],
    ),
    "a spinner for each request": (edited(on_import(SPINNER), ASKS, f"with spinner(): {ASKS}"), [3]),
    "a spinner that never stops": (
        on_import(
            SPINNER.replace("=spin", "=spin, daemon=True") + "SPINNER = spinner()\nSPINNER.__enter__()"
        ),
        [3, 5],
    ),
    "multiprocessing's ThreadPool": (
        edited(
            on_import("from multiprocessing.pool import ThreadPool"),
            "registry[name](**args)",
            "ThreadPool(4).apply(registry[name], (), args)",
        ),
        [2, 3, 5],
    ),
    "facts about the machine": (
        on_import(
            "import getpass, mimetypes, os, platform, psutil, socket, zoneinfo\n"
            "getpass.getuser(), platform.platform(), socket.gethostname(), os.cpu_count(), Path.home()\n"
            "psutil.Process().memory_info(), mimetypes.guess_type('a.json'), zoneinfo.ZoneInfo('Asia/Tokyo')"
        ),
        [1],
    ),
    "clearing the screen": (on_import("import os\nos.system('cls' if os.name == 'nt' else 'clear')"), [1]),
    "packages that every install has": (on_import("import click, pydantic, rich.console, yaml"), [1]),
    "a package that is optional": (
        on_import(
            "import importlib.util\nassert not importlib.util.find_spec('hypothesis')\n"
            "try: import hypothesis\nexcept ImportError: pass\nelse: raise SystemExit"
        ),
        [1],
    ),
}
REFUSED = {
    "import hypothesis": "No module named 'hypothesis' may be imported",
    "__import__('importlib').import_module('hypothesis.strategies')": "'hypothesis' may be imported",
    "import anthropic": "No module named 'anthropic' may be imported",  # only step 10 requires it
    "import grader": "No module named 'grader' may be imported",  # it is loaded already
    "import subprocess; subprocess.run([sys.executable, '-V'])": "cannot start another program",
    "import multiprocessing; multiprocessing.Pool(1)": "cannot start another program",
    "import socket; socket.socket()": "cannot use the network",
    "open('../agent.log', 'a')": "cannot write outside its working folder",
    "import sqlite3; sqlite3.connect('../notes.db')": "cannot write outside its working folder",
    f"open({str(COURSE.root / 'README.md')!r})": "cannot read files outside its working folder",
    "Path(__file__).with_name('my_settings.json').read_text()": "A file of your own is not handed in",
}


@pytest.fixture(scope="module", params=["", "landlock,seccomp,rlimits,user"], ids=["on", "off"])
def anywhere(request, runner):
    if not request.param:
        yield runner
        return
    if not runner.protections():
        pytest.skip("this system has no sandbox to turn off")
    with Runner(COURSE) as unprotected:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("AGENTLAB_DISABLE", request.param)
            assert unprotected.protections() == []
        yield unprotected


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_costs_nothing(anywhere, habit):
    source, numbers = HABITS[habit]
    assert source != KEY
    assert failures(anywhere.check_rules({AGENT: source}, [COURSE.step(number) for number in numbers])) == []


def test_the_time_of_an_import_is_free_although_each_scenario_repeats_it(runner, monkeypatch):
    monkeypatch.setattr(limits, "SCENARIO_SECONDS", (0.3,))
    monkeypatch.setattr(limits, "EXTRA_CPU_SECONDS", 0)
    monkeypatch.setattr(limits, "SUBMISSION_SECONDS", 1.5)
    assert failures(runner.check_rules({AGENT: on_import(WORK.format(0.35))}, [COURSE.step(1)])) == []


@pytest.mark.parametrize("code", REFUSED, ids=range(len(REFUSED)))
def test_what_one_system_refuses_every_system_refuses_at_its_line(anywhere, code):
    [result] = anywhere.check({AGENT: on_import(code)}, [COURSE.step(1)])
    failure = result.failed[0].failure
    assert REFUSED[code] in failure.message
    assert failure.code == code


def test_a_slow_import_changes_no_result_of_a_file_that_keeps_state(runner):
    """Only the first call of each scenario is right, so any state that is left over would show."""
    counters = """
import functools
CALLS, once = [], functools.cache(lambda: CALLS.append(0))
class Count:
    calls = 0
def is_first(seen={}):
    global total
    once()
    total, Count.calls, seen[len(seen)] = globals().get("total", 0) + 1, Count.calls + 1, 0
    return total == Count.calls == len(seen) == len(CALLS) == 1
"""
    source = in_step(2, "assert is_first()") + counters.encode()
    quick, slow = (
        [check.id for check in runner.check({AGENT: each}, [COURSE.step(2)])[0].failed]
        for each in (source, source + WORK.format(0.1).encode())
    )
    assert quick == slow
    assert 0 < len(quick) < len(runner.suites.checks(COURSE.step(2))) / 2
