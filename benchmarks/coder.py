"""Gives ten small made-up bugs to the answer key's coding agent, on the real model that AGENT_BASE_URL names.

It plays the person: it approves a command that runs the tests, and rejects any other.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from grader.authoring.copies import lay_out
from grader.course import find_course
from grader.files import write_whole

# For each module: its code, a call, and the value that the call must give.
BUGS = {
    "area": ("def area(w, h):\n    return w + h\n", "area(2, 5)", "10"),
    "last": ("def last(xs):\n    return xs[len(xs)]\n", "last([1, 2, 3])", "3"),
    "is_even": ("def is_even(n):\n    return n % 2 == 1\n", "is_even(4)", "True"),
    "greet": ('def greet(name):\n    return "Hello, " + nmae\n', 'greet("you")', '"Hello, you"'),
    "total": (
        "def total(xs):\n    t = 0\n    for x in xs:\n        t = x\n    return t\n",
        "total([1, 2])",
        "3",
    ),
    "double": ("def double(n):\n    result = n * 2\n", "double(4)", "8"),
    "up_to": ("def up_to(n):\n    return list(range(1, n))\n", "up_to(3)", "[1, 2, 3]"),
    "largest": ("def largest(xs):\n    return sorted(xs)[0]\n", "largest([1, 5, 2])", "5"),
    "half": ("def half(n):\n    return n // 2\n", "half(3)", "1.5"),
    "shout": ("def shout(text):\n    text.upper()\n    return text\n", 'shout("hi")', '"HI"'),
}
TEST = """import unittest

from {name} import {name}


class Test(unittest.TestCase):
    def test_it(self):
        self.assertEqual({call}, {value})
"""
TASK = "In {name}.py, {call} must give {value}. Fix the bug. Run the tests with: python -m unittest"
RUNS_THE_TESTS = re.compile(r'(?m)^  run_shell\(\{"command": "python3? -m unittest( [\w.]+)?"\}\)$')
WAITING = 4


def is_fixed(name: str, lab: Path, options: tuple[str, ...]) -> bool:
    (code, call, value), folder = BUGS[name], lab.parent / name
    test = TEST.format(name=name, call=call, value=value)
    write_whole(folder / f"{name}.py", code)
    write_whole(folder / f"test_{name}.py", test)
    command = [sys.executable, str(lab / "lab/coder.py"), str(folder), "--session", name, *options]
    action = TASK.format(name=name, call=call, value=value)
    while True:
        done = subprocess.run([*command, action], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        if done.returncode != WAITING:
            break
        ticket = re.findall(r"--approve (\w+)", done.stdout)[-1]
        action = f"--{'approve' if RUNS_THE_TESTS.search(done.stdout) else 'reject'}={ticket}"
    write_whole(folder / f"test_{name}.py", test)  # a changed test fixes nothing
    tests = subprocess.run(
        [sys.executable, "-B", "-m", "unittest"], cwd=folder, capture_output=True, timeout=60
    )
    return tests.returncode == 0


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", nargs=-1)
def main(options: tuple[str, ...]) -> None:
    """OPTIONS go to lab/coder.py."""
    course, fixed = find_course(), 0
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(course, lab := Path(scratch, "lab"))
        for file, source in course.solved().items():
            write_whole(lab / file, source)
        for name in BUGS:
            fixed += (passes := is_fixed(name, lab, options))
            click.echo(f"{name}: {'fixed' if passes else 'not fixed'}")
    click.echo(f"{fixed} of {len(BUGS)} fixed")


if __name__ == "__main__":
    main()
