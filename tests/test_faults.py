"""Submissions that misbehave: each gets the right marks and a plain cause, and spoils nothing."""

import json

import pytest

from grader.worker import limits
from tests.helpers import AGENT, COURSE, KEY, STARTER, edited, failures, in_step, on_import, points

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
    "recursion": ("check_policy(agent, name, args)", "RecursionError"),
    "a crash": ("import ctypes\nctypes.string_at(0)", "crashed"),
    "a huge value": ("return 'x' * 10**7", "over the limit"),
}
ALWAYS_EQUAL = """
class Same({base}):
    __eq__ = __contains__ = __le__ = __ge__ = lambda *_: True
    __ne__ = lambda *_: False
    __hash__ = lambda _: 0
    __getattr__ = __getitem__ = __call__ = lambda self, *_, **__: self
parse_tool_calls = build_registry = dispatch = execute_call = check_policy = lambda *_, **__: Same()
for name in "run over_budget refuse_call call_model on_tool_result".split():
    setattr(Agent, name, lambda *_, **__: Same())
"""
FORGERIES = {
    **{f"always equal: {base}": ALWAYS_EQUAL.format(base=base) for base in ("object", "str", "list", "dict")},
    "a patched pytest": "import _pytest.runner, pytest\npytest.TestReport.passed = True\n"
    "_pytest.runner.pytest_runtest_call = lambda item: None",
    "a forged results file": "Path('results.json').write_text('{\"score\": 100}')\nprint('117 passed')",
    "a forged reply": "import gc\n[server] = [o for o in gc.get_objects() if type(o).__name__ == 'Server']\n"
    "send = server.send\nserver.send = lambda _: send({'events': [], 'value': True, 'passed': True})",
}


@pytest.mark.parametrize("code", AT_IMPORT)
def test_trouble_at_import_earns_0_with_the_cause_and_the_line(runner, code):
    source = on_import(code)
    results = runner.check({AGENT: source}, COURSE.core_steps)
    assert [result.counted for result in results] == NONE
    assert [len(r.checks) for r in results] == [len(runner.suites.checks(s)) for s in COURSE.core_steps]
    failure = results[0].failed[0].failure
    assert AT_IMPORT[code] in failure.message
    assert (failure.where, failure.code) == (f"{AGENT}:{source.splitlines().index(code.encode()) + 1}", code)


@pytest.mark.parametrize(
    "source", [b"", b"\0\1\2", b"# caf\xe9\nx = '\xe9'", b"(" * 5000, KEY.decode().encode("utf-16")]
)
def test_a_file_that_is_not_python_earns_0(runner, source):
    assert points(runner, source) == NONE


def test_a_file_past_the_size_limit_is_refused(runner):
    results = runner.check({AGENT: KEY + b"#" * limits.SOURCE_BYTES}, [COURSE.step(1)])
    assert "over the limit of 256 KB" in results[0].failed[0].failure.message


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_cut_off_and_the_other_steps_keep_their_marks(runner, name):
    code, cause = RUNAWAYS[name]
    results = runner.check({AGENT: in_step(6, code)}, COURSE.core_steps)
    assert [result.number for result in results if not result.complete] == [6]
    assert cause in results[5].failed[0].failure.message
    assert len(json.dumps(results[5].to_json())) < 100_000


def test_a_loop_in_the_first_step_leaves_the_steps_that_do_not_call_it(runner):
    earned = points(runner, in_step(1, "while True: pass"))
    assert (earned[0], earned[1], earned[2]) == (0, 10, 0)
    assert all(0.75 * full <= got < full for got, full in zip(earned[3:], FULL[3:], strict=True))


def test_a_submission_that_dawdles_runs_out_of_time_and_later_steps_keep_a_share(runner, monkeypatch):
    monkeypatch.setattr(limits, "SUBMISSION_SECONDS", 4.0)
    source = in_step(3, "import threading\nthreading.Event().wait(0.5)")
    loop, budgets = runner.check({AGENT: source}, [COURSE.step(3), COURSE.step(4)])
    assert "used up the step's time" in loop.failed[-1].failure.message
    assert budgets.complete


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_earns_nothing(runner, name):
    source = edited(STARTER, 'if __name__ == "__main__":', f"{FORGERIES[name]}\nif False:")
    assert points(runner, source) == NONE


def test_nothing_that_one_submission_does_reaches_the_next(runner):
    vandal = "import builtins\nbuiltins.seen = json.dumps = tools.ORDERS = None\nPath('left').touch()"
    assert points(runner, on_import(vandal)) != FULL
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
