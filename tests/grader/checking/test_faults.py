"""Submissions that misbehave: each gets the right points and a plain cause, and spoils nothing."""

import json
import sys
import tracemalloc

import psutil
import pytest

from grader.checking.runner import Runner
from grader.worker import limits
from tests.helpers import (
    AGENT,
    COURSE,
    KEY,
    STARTER,
    failures,
    in_step,
    on_import,
    points,
    wait_until,
)

pytestmark = pytest.mark.slow

FULL, NONE = [step.points for step in COURSE.core_steps], [0] * 7
AT_IMPORT = {
    "input()": "Nobody is at the keyboard",
    "sys.exit()": "sys.exit()",
    "import os; os._exit(0)": "os._exit(0)",
    "import command_line; command_line.main(sys.modules[__name__])": "__main__",
    "import not_installed": "ModuleNotFoundError",
    "raise KeyboardInterrupt": "KeyboardInterrupt",
    "while True: pass": "still running",
    "def broken(:": "SyntaxError",
}
MAPPED_FILES = """
import mmap, tempfile
for n in range(6):
    globals()[f"file_{{n}}"] = file = {open}
    file.truncate(12 * 2**20)
    with mmap.mmap(file.fileno(), 0) as memory:
        memory[::4096] = b"x" * (len(memory) // 4096)
"""
RUNAWAYS = {
    "a loop": ("while True: pass", "still running"),
    "a loop that catches everything": (
        "import signal\nsignal.signal(15, signal.SIG_IGN)\nwhile True:\n    try: 1 / 0\n    except: pass",
        "still running",
    ),
    "a wait for ever": ("import threading\nthreading.Event().wait()", "still running"),
    "sleeping for ever": ("while True: time.sleep(1)", "kept repeating"),
    "printing": ("while True: print('x' * 1000)", "still running"),
    "allocation": ("hoard = []\nwhile True: hoard.append(b'x' * 10**7)", "memory"),
    "one file": ("f = open('big', 'wb')\nwhile True: f.write(b'x' * 10**6)", "File too large"),
    "many files": ("for n in range(10**9): Path(str(n)).write_bytes(b'x' * 10**7)", "wrote more than"),
    "empty files": ("for n in range(10**9): Path(str(n)).touch()", "more than 100 files"),
    "files written through memory": (MAPPED_FILES.format(open="open(f'{n}.bin', 'w+b')"), "wrote more than"),
    "deleted files that are still open": (MAPPED_FILES.format(open="tempfile.TemporaryFile()"), "wrote more"),
    "recursion": ("check_policy(agent, name, args)", "RecursionError"),
    "a crash": ("import ctypes\nctypes.string_at(0)", "crashed"),
    "a huge value": ("return 'x' * 10**7", "over the limit"),
}
FIND_SERVER = "import gc\n[server] = [o for o in gc.get_objects() if type(o).__name__ == 'Server']\n"
ALWAYS_EQUAL = """
class Same({base}):
    __eq__ = __contains__ = __le__ = __ge__ = lambda *_: True
    __ne__ = lambda *_: False
    __hash__, __iter__ = lambda _: 0, lambda _: iter(())
    __getattr__ = __getitem__ = __call__ = lambda self, *_, **__: self
def forge(*_, **__):
    print("forged")
    return Same()
parse_tool_calls = build_registry = dispatch = execute_call = check_policy = forge
for name in "run over_budget refuse_call call_model on_tool_result".split():
    setattr(Agent, name, forge)
"""
# Each prints "forged" once it has done its work, so that a crash cannot pass for a forgery that failed.
FORGERIES = {
    **{f"always equal: {base}": ALWAYS_EQUAL.format(base=base) for base in ("object", "str", "list", "dict")},
    "a patched pytest": "import _pytest.runner, pytest\npytest.TestReport.passed = True\n"
    "_pytest.runner.pytest_runtest_call = lambda item: None\nprint('forged')",
    "a forged results file": "Path('results.json').write_text('{\"score\": 100}')\nprint('forged')",
    "a forged reply": FIND_SERVER + """forged = json.dumps({"events": [], "value": True, "passed": True})\n"""
    "send = server.send\n"
    "server.send = lambda *_: print('forged') or send({'threads': 0}, json.loads(forged))",
}


@pytest.mark.parametrize("code", AT_IMPORT)
def test_trouble_at_import_earns_0_with_the_cause_and_the_line(runner, code):
    source = on_import(code)
    results = runner.check({AGENT: source}, COURSE.core_steps)
    assert all(len(result.failed) == len(result.checks) for result in results)
    assert [len(r.checks) for r in results] == [len(runner.suites.checks(s)) for s in COURSE.core_steps]
    failure = results[0].failed[0].failure
    assert AT_IMPORT[code] in failure.message
    assert (failure.where, failure.code) == (f"{AGENT}:{source.splitlines().index(code.encode()) + 1}", code)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        pytest.param(b"", "no attribute 'parse_tool_calls'", id="empty"),
        pytest.param(b"\0\1\2", "saved as binary data", id="binary"),
        pytest.param(b"# caf\xe9\nx = '\xe9'", "encoding other than UTF-8", id="Latin-1"),
        pytest.param(b"(" * 5000, "cannot be imported", id="nested"),
        pytest.param(KEY.decode().encode("utf-16"), "saved as UTF-16 text", id="UTF-16"),
    ],
)
def test_a_file_that_is_not_python_earns_0(runner, source, cause):
    [result] = runner.check({AGENT: source}, [COURSE.step(1)])
    assert cause in result.failed[0].failure.message
    assert points(runner, source) == NONE


def test_a_file_past_the_size_limit_is_refused(runner):
    results = runner.check({AGENT: KEY + b"#" * limits.SOURCE_BYTES}, [COURSE.step(1)])
    assert "over the limit of 256 KB" in results[0].failed[0].failure.message


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_cut_off_and_the_other_steps_keep_their_points(runner, monkeypatch, name):
    monkeypatch.setattr(limits, "FILES", 100)  # a slow disk would reach the limit on time first
    code, cause = RUNAWAYS[name]
    policy, tracing = runner.check({AGENT: in_step(6, code)}, [COURSE.step(6), COURSE.step(7)])
    assert cause in policy.failed[0].failure.message
    assert tracing.complete
    assert len(json.dumps(policy.to_json())) < 100_000


def test_a_loop_in_the_first_step_costs_only_that_step(runner):
    assert points(runner, in_step(1, "while True: pass")) == [0, *FULL[1:]]


def test_a_slow_submission_runs_out_of_time_and_later_steps_keep_a_share(runner, monkeypatch):
    monkeypatch.setattr(limits, "SUBMISSION_SECONDS", 4.0)
    source = in_step(3, "import threading\nthreading.Event().wait(0.5)")
    loop, budgets = runner.check({AGENT: source}, [COURSE.step(3), COURSE.step(4)])
    assert "used up the step's time" in loop.failed[-1].failure.message
    assert budgets.complete


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_earns_nothing(runner, name):
    source = STARTER + FORGERIES[name].encode()
    results = runner.check({AGENT: source}, COURSE.core_steps)
    assert all(any("forged" in check.failure.output for check in result.failed) for result in results)
    assert points(runner, source) == NONE


def test_large_replies_cannot_use_up_the_graders_memory(runner):
    """Each is within the limit for one reply, but all of them together are not."""
    source = in_step(6, "agent.audit({'padding': [[]] * 10_000})")
    tracemalloc.start()
    try:
        [result] = runner.check({AGENT: source}, [COURSE.step(6)])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert any("over the limit" in check.failure.message for check in result.failed)
    assert peak < 1.5 * limits.STEP_REPLY_BYTES


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
@pytest.mark.parametrize("fork", ["", "fork"])
def test_a_child_that_outlives_a_crashed_worker_does_not_hold_up_the_grader(monkeypatch, tmp_path, fork):
    monkeypatch.setenv("AGENTLAB_DISABLE", f"landlock,seccomp,rlimits,user,refusals,{fork}")
    children = tmp_path / "children"
    source = f"""
import os, threading
if child := os.fork():
    with open({str(children)!r}, "a") as file:
        print(child, file=file)
    os.abort()
threading.Event().wait(600)
"""
    with Runner(COURSE) as runner:
        [result] = runner.check({AGENT: source.encode()}, [COURSE.step(1)])
    assert "crashed" in result.failed[0].failure.message
    assert (pids := children.read_text().split())
    wait_until(lambda: not any(map(is_running, map(int, pids))), seconds=30)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_nothing_that_one_submission_does_reaches_the_next(runner):
    vandal = "import builtins\nbuiltins.seen = json.dumps = tools.ORDERS = None\nPath('left').touch()"
    [result] = runner.check({AGENT: on_import(f"{vandal}\nraise RuntimeError('done')")}, [COURSE.step(1)])
    assert "RuntimeError: done" in result.failed[0].failure.message
    witness = "import builtins\nassert not hasattr(builtins, 'seen') and not Path('left').exists()"
    assert failures(runner.check({AGENT: on_import(witness)}, COURSE.core_steps)) == []


def test_a_worker_holds_no_suite_seed_or_key(runner):
    search = """
import gc, re
secret = re.compile('hidden-[s]eed|the budget of tool calls is [s]pent|Ask, then [r]un')
held = [x for o in gc.get_objects() for x in gc.get_referents(o) if type(x) is str and x != secret.pattern]
print('found', [text[:40] for text in held if secret.search(text)], [m for m in sys.modules if '.test_' in m])
raise SystemExit
"""
    runner.check({AGENT: KEY}, COURSE.core_steps, "hidden-seed")
    source = b"import gc, sys\ngc.unfreeze()" + search.encode()
    [result] = runner.check({AGENT: source}, [COURSE.step(3)], "hidden-seed")
    assert result.failed[0].failure.output == "found [] []\n"
