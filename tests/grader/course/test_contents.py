"""A module of the learner's own is part of their work, and a given one never is."""

import pytest

from grader.course import Course
from grader.course.contents import MAX_OWN_MODULES, with_own_modules
from tests.helpers import AGENT, COURSE, write_files


def own_modules(source, folder, file=AGENT):
    return set(with_own_modules(COURSE, {file: source}, folder.get)) - {file}


def test_modules_and_packages_are_followed_through_one_another():
    folder = {
        "lab/helpers.py": b"def f():\n    from mine.deep import g",
        "lab/mine/__init__.py": b"",
        "lab/mine/deep.py": b"from . import last\nimport helpers\nfrom ..... import far",
        "lab/mine/last.py": b"import unused\ndef (",
    }
    assert own_modules(b"import helpers", {**folder, "lab/unused.py": b""}) == set(folder)


@pytest.mark.parametrize("statement", [b"from production import extra", b"from .extra import *"])
def test_a_module_may_lie_beside_a_task_in_its_package(statement):
    folder = {"lab/production/extra.py": b"", "lab/production/__init__.py": b""}
    assert own_modules(statement, folder, "lab/production/repair.py") == {"lab/production/extra.py"}


@pytest.mark.parametrize(
    "path", ["tools", "tools/__init__", "transcripts", "support/made_up", "json", "openai", "physics"]
)
def test_nothing_stands_in_for_a_given_module_or_a_library(path):
    statement = f"import {path.removesuffix('/__init__').replace('/', '.')}".encode()
    assert not own_modules(statement, {f"lab/{path}.py": b""})


def test_the_count_is_limited():
    chain = {f"lab/m{number}.py": b"import m%d" % (number + 1) for number in range(200)}
    assert len(own_modules(b"import m0", chain)) == MAX_OWN_MODULES


def test_the_working_copy_has_them(lab):
    write_files(lab, {AGENT: "import helpers, transcripts", "lab/helpers.py": "1", "lab/scratch.py": "2"})
    assert set(Course(lab).working_copy()) == {*COURSE.files, "lab/helpers.py"}
