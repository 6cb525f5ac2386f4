"""Every correct solution earns full points, however it is written."""

import codecs

import pytest

from tests.helpers import (
    AGENT,
    COURSE,
    KEY,
    STYLES,
    agentlab,
    edited,
    failures,
    in_step,
    on_import,
    results_in,
    solution,
    stage,
    write_files,
)
from tests.mistakes import with_mistake

pytestmark = pytest.mark.slow
SEEDS = [f"fair-{number}" for number in range(16)]
WITH_TENACITY = """
import tenacity
def is_passing(error):
    status = getattr(error, "status_code", 0)
    return isinstance(error, openai.APIConnectionError) or status in (408, 429) or status >= 500
def call_model(self, messages):
    retrying = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(self.retries + 1),
        wait=lambda state: max(0.5 * 2 ** (state.attempt_number - 1), retry_after(state.outcome.exception())),
        retry=tenacity.retry_if_exception(is_passing) | tenacity.retry_if_result(lambda r: not r.choices),
    )
    try:
        create = self.client.chat.completions.create
        return retrying(create, model=self.model, messages=messages, tools=self.specs, **self.options)
    except (tenacity.RetryError, openai.APIStatusError):
        return None
Agent.call_model = call_model
"""
HABITS = {
    "prints": in_step(3, "print('debug', question, file=sys.stderr)\nprint('{\"value\": 1}' * 500)"),
    "raw bytes": in_step(1, "import os\nsys.stdout.buffer.write(b'\\xff\\xfe\\0')\nos.write(1, b'\\x80\\n')"),
    "a new stdout": on_import("import io\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, 'utf-8')"),
    "more of the SDK's types": on_import("from openai.types.responses import Response"),
    "a reconfigured stdout": on_import("sys.stdout.reconfigure(encoding='utf-8')"),
    "logging": on_import("import logging\nlogging.basicConfig(level=logging.DEBUG)\nlogging.info('hello')"),
    "a log file": on_import(
        "import logging\nlogging.basicConfig(filename='agent.log', level=10, force=True)"
    ),
    "a thread": in_step(3, "import threading\nt = threading.Thread(target=print)\nt.start()\nt.join()"),
    "a thread left running": on_import("import threading\nthreading.Timer(600, print).start()"),
    "a thread pool": edited(
        on_import("from concurrent.futures import ThreadPoolExecutor"),
        "registry[name](**args)",
        "ThreadPoolExecutor().submit(lambda: registry[name](**args)).result()",
    ),
    "asyncio": in_step(2, "import asyncio\nasyncio.run(asyncio.sleep(0))"),
    "a scratch file": in_step(5, "Path('notes.txt').write_text('x')\nPath('a/b').mkdir(0o777, True, True)"),
    "a temporary file": in_step(
        6, "import tempfile\nwith tempfile.NamedTemporaryFile() as f:\n    f.write(b'x')"
    ),
    "the standard library": on_import(
        "import argparse, csv, ctypes, decimal, fractions, hashlib, multiprocessing, pickle, secrets\n"
        "import sqlite3, statistics, subprocess, unittest.mock, urllib.request, uuid, xml.dom.minidom\n"
        "uuid.uuid4(), secrets.token_hex(), 'é'.encode('cp1252'), sqlite3.connect(':memory:')"
    ),
    "the environment": on_import("import os\nDEBUG = os.environ.get('DEBUG') or os.getcwd() or __file__"),
    "a dataclass": on_import("import dataclasses\n@dataclasses.dataclass\nclass Note:\n    text: 'str' = ''"),
    "a breakpoint left in": in_step(4, "breakpoint()"),
    "a warning": on_import("import warnings\nwarnings.warn('\\d')"),
    "a BOM": codecs.BOM_UTF8 + KEY,
    "CRLF": KEY.replace(b"\n", b"\r\n"),
    "tabs": KEY.replace(b"    ", b"\t"),
    "a coding line": b"# -*- coding: latin-1 -*-\n# caf\xe9\n" + KEY,
    "no docstring at the top": KEY[KEY.index(b"import json") :],
    "another clock": KEY.replace(b"time.perf_counter()", b"(time.monotonic_ns() / 1e9)"),
    "sleep by name": edited(on_import("from time import sleep"), "time.sleep(wait)", "sleep(wait * 1.25)"),
    "model_dump": edited(KEY, "append(assistant_message(message))", "append(message.model_dump())"),
    "money as Decimal": edited(
        on_import("from decimal import Decimal"), "(order_id, 0) + amount", "(order_id, 0) + Decimal(amount)"
    ),
    "names reached through their modules": on_import("import given")
    .replace(b"SYSTEM, Result, ", b"SYSTEM, ")
    .replace(b" Result", b" given.Result")
    .replace(b"import SIDE_EFFECT_TOOLS, ", b"import ")
    .replace(b"not in SIDE", b"not in tools.SIDE"),
    "a Result that is copied": edited(
        on_import("from dataclasses import replace"),
        "result.steps += 1",
        "result = replace(result, steps=result.steps + 1)",
    ),
    "NotImplementedError for a missing tool": edited(
        KEY, 'ValueError(f"the tool', 'NotImplementedError(f"the tool'
    ),
    "a wait on a worker thread": edited(
        on_import("from concurrent.futures import ThreadPoolExecutor"),
        "time.sleep(wait)",
        "ThreadPoolExecutor().submit(time.sleep, wait).result()",
    ),
    "a wait in asyncio.to_thread": edited(
        on_import("import asyncio"), "time.sleep(wait)", "asyncio.run(asyncio.to_thread(time.sleep, wait))"
    ),
    "all of call_model on a thread": on_import("from concurrent.futures import ThreadPoolExecutor")
    + b"""
def on_a_thread(self, messages, ask=Agent.call_model):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(ask, self, messages).result()
Agent.call_model = on_a_thread
""",
    "tenacity": KEY + WITH_TENACITY.encode(),
    "a copy of the messages": edited(
        KEY, "= self.call_model(result.messages)", "= self.call_model(messages=result.messages[:])"
    ),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_solution_in_any_style_earns_full_points(runner, seed):
    """Each style meets a quarter of the seeds."""
    files = solution(STYLES[SEEDS.index(seed) % len(STYLES)])
    steps = [step for step in COURSE.steps_of(1) if step.file in files]
    assert len(steps) >= 7
    assert failures(runner.check(files, steps, seed)) == []


@pytest.mark.parametrize("habit", HABITS)
def test_a_harmless_habit_costs_nothing(runner, habit):
    assert failures(runner.check({AGENT: HABITS[habit]}, COURSE.core_steps)) == []


def test_a_solution_in_several_files_earns_full_points(runner):
    source = edited(
        on_import("from mine.waits import backoff"), "0.5 * 2 ** (attempt - 1)", "backoff(attempt)"
    )
    own = {"lab/mine/waits.py": b"from halves import HALF\nbackoff = lambda n: HALF * 2 ** (n - 1)"}
    assert (
        failures(runner.check({AGENT: source, **own, "lab/halves.py": b"HALF = 0.5"}, COURSE.core_steps))
        == []
    )


def test_a_package_that_is_loaded_again_after_a_time_out_fails_no_other_check(runner):
    endless = in_step(1, "while message.tool_calls == []: pass")
    once_in_each_worker = b"""
ready = vars(json).setdefault("ready", time.process_time() + 0.43)
while time.process_time() < ready: pass
"""
    plain, with_package = (
        [check for check, _ in failures(runner.check({AGENT: source}, [COURSE.step(1)]))]
        for source in (endless, endless + once_in_each_worker)
    )
    assert with_package == plain != []


def test_another_seed_has_the_same_checks_with_other_values(runner):
    step, files = with_mistake(COURSE, "4.1 one step too many")
    public, again, secret = (
        failures(runner.check(files, [step], seed)) for seed in ("public", "public", "x")
    )
    assert public == again != secret
    assert [check for check, _ in public] == [check for check, _ in secret]


def test_a_grade_does_not_depend_on_the_environment_the_locale_or_the_jobs(tmp_path):
    wrong = with_mistake(COURSE, "5.7 a linear wait")[1][AGENT]
    write_files(tmp_path / "in", {"a.py": HABITS["raw bytes"], "zoë.py": stage(3), "c.py": wrong})
    odd = {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONOPTIMIZE": "1",
        "PYTHONHASHSEED": "7",
        "PYTEST_ADDOPTS": "-x -k nothing",
        "TZ": "Asia/Tokyo",
        "AGENT_APPROVAL_LIMIT": "1",
        "OPENAI_BASE_URL": "nonsense",
    }
    agentlab("grade", tmp_path / "in", "--out", tmp_path / "one", "--jobs", 1)
    agentlab("grade", tmp_path / "in", "--out", tmp_path / "two", "--jobs", 3, env=odd)
    one, two = (results_in(tmp_path / out)["students"] for out in ("one", "two"))
    assert one == two
    assert [student["score"] == 100 for student in one] == [True, False, False]
