"""Answers in the plainest style, which follow the rules and the hints line by line. A model wrote them.

They are more like each other, and like the answer key, than the files in solutions/ are, so they are the hard
case for telling honest work from copies. typical_answers.txt has five answers for each function.
"""

import ast
import re
import textwrap
from pathlib import Path

from grader.course.definitions import definitions_in

ANSWERS = Path(__file__).with_suffix(".txt").read_text("utf-8")
BODIES = {
    name: bodies.split("---\n") for name, bodies in re.findall(r"(?ms)^### (\S+)\n(.*?)(?=^###|\Z)", ANSWERS)
}


def with_bodies(source, bodies):
    """The file with a new body, after the docstring, for each function in `bodies`."""
    lines = source.decode().splitlines(keepends=True)
    found = definitions_in(source)
    for name in sorted(bodies, key=lambda name: -found[name].first_line):
        first = found[name].code.body[0]
        start = first.end_lineno if ast.get_docstring(found[name].code) else first.lineno - 1
        lines[start : found[name].last_line] = [textwrap.indent(bodies[name], " " * first.col_offset)]
    return "".join(lines).encode()


def typical_files(starter):
    return [with_bodies(starter, {name: each[n] for name, each in BODIES.items()}) for n in range(5)]
