import re

from grader.classroom.similarity import compare
from tests.helpers import AGENT, COURSE, KEY, ROOT, STARTER

BEGINNER, FUNCTIONAL, OBJECTS = (
    (ROOT / "tests/solutions" / style / "agent.py").read_bytes()
    for style in ("beginner", "functional", "objects")
)


def disguised(source):
    return b"# all my own work\n" + re.sub(rb"(?<![\"'])\b(result|call|args)\b(?![\"'])", rb"my_\1", source)


def matches(work, teams=None):
    files = {student: {AGENT: source} for student, source in work.items()}
    found = compare(COURSE, files, {student: student for student in work} | (teams or {}))
    return [sorted(match.students) for match in found.pairs], [m.students[0] for m in found.like_the_key]


def test_a_disguised_copy_is_found_and_independent_work_is_not():
    work = {"a": BEGINNER, "b": disguised(BEGINNER), "c": FUNCTIONAL, "d": OBJECTS, "e": disguised(KEY)}
    assert matches(work | {"broken": b"def ("}) == ([["a", "b"]], ["e"])


def test_the_starter_and_what_most_of_the_class_shares_count_for_nothing():
    assert matches({"a": STARTER, "b": STARTER}) == ([], [])
    assert matches(dict.fromkeys("abcde", FUNCTIONAL) | {"f": OBJECTS}) == ([], [])


def test_a_group_is_not_a_match():
    assert matches({"a": BEGINNER, "b": BEGINNER}, {"a": 1, "b": 1}) == ([], [])
