"""Whatever state a learner's file is in, a command changes only its own step, or refuses."""

from collections import Counter
from functools import cache

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from grader.course.definitions import definitions_in, syntax_error_in
from grader.errors import InputError
from grader.learner.merge import merged
from grader.learner.reset import rewritten
from tests.helpers import AGENT, COURSE, STARTER, edited, solution, stage

DAMAGES = {
    "a stray space": lambda line: b" " + line,
    "indented": lambda line: b"    " + line,
    "a tab": lambda line: b"\t" + line.lstrip(b" "),
    "moved left": lambda line: line.removeprefix(b"    "),
    "deleted": lambda line: b"",
    "commented out": lambda line: b"# " + line,
    "mistyped": lambda line: line.replace(b"def ", b"df ").replace(b":\n", b"\n"),
    "cut short": lambda line: line[: len(line) // 2] + b"\n",
    "an open bracket": lambda line: line.rstrip() + b" (\n",
    "an open string": lambda line: line.rstrip() + b' """\n',
    "a merge conflict": lambda line: b"<<<<<<< HEAD\n" + line,
}
STUBS = {name: step.number for step in COURSE.core_steps for name in COURSE.names_of(step)}
SOURCES = {style: solution(style)[AGENT] for style in ("key", "beginner", "objects")} | {"begun": stage(3)}


@cache
def lines_with_steps(style):
    """Each line of the file, with the step that it belongs to, or None."""
    lines = SOURCES[style].splitlines(keepends=True)
    steps = [None] * len(lines)
    for name, each in definitions_in(SOURCES[style]).items():
        if name in STUBS:
            steps[each.first_line - 1 : each.last_line] = [STUBS[name]] * (
                each.last_line - each.first_line + 1
            )
    return list(zip(lines, steps, strict=True))


@st.composite
def damaged(draw):
    """A file, and one of its steps. The damage is most often where that step meets other code."""
    style = draw(st.sampled_from(list(SOURCES)))
    lines = list(lines_with_steps(style))
    number = draw(st.integers(1, 7))
    code = [index for index, (line, _) in enumerate(lines) if line.strip()]
    pairs = [(a, b) for a, b in zip(code, code[1:], strict=False) if lines[a][1] != lines[b][1]]
    borders = [index for a, b in pairs if number in (lines[a][1], lines[b][1]) for index in (a, b)]
    places = st.sampled_from(borders) | st.sampled_from(code)
    for index in draw(st.sets(places, min_size=1, max_size=2)):
        (line, step), damage = lines[index], draw(st.sampled_from(list(DAMAGES)))
        # With no `def` and no docstring, a body can be the end of the function above it, for Python too.
        assume(style in ("key", "begun") or b"def " not in line or damage not in ("deleted", "commented out"))
        lines[index] = (DAMAGES[damage](line), step)
    return lines, number


def are_kept(lines, after):
    remaining = iter(after.splitlines())
    return all(line in remaining for line in b"".join(lines).splitlines() if line.strip())


@settings(max_examples=100)
@given(damaged(), st.booleans())
def test_reset_and_solve_keep_every_line_that_is_not_their_steps(file, solve):
    lines, number = file
    mine = b"".join(line for line, _ in lines)
    try:
        after = rewritten(COURSE, COURSE.step(number), mine, solve)
    except InputError:
        return
    assert are_kept([line for line, step in lines if step != number], after)
    assert syntax_error_in(mine) or not syntax_error_in(after)


@settings(max_examples=40)
@given(damaged())
def test_update_keeps_every_line_that_the_learner_wrote_and_fills_in_no_stub(file):
    mine = b"".join(line for line, _ in file[0])
    new = edited(stage(5), "gives []. Text", "gives an empty list. Text")
    try:
        after = merged(mine, STARTER, new)
    except InputError:
        assert syntax_error_in(mine)
        return
    given_lines = {line.strip() for line in STARTER.splitlines()}
    own = [line for line in mine.splitlines(keepends=True) if line.strip() not in given_lines]
    assert are_kept(own, after) and not syntax_error_in(after)
    added = Counter(map(bytes.strip, after.splitlines())) - Counter(map(bytes.strip, mine.splitlines()))
    assert [line for line in added if line not in given_lines and b"gives an empty list" not in line] == []
