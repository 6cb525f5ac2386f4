import signal

import pytest
from hypothesis import settings

from grader.authoring.copies import lay_out
from grader.authoring.handout import handout_members
from grader.checking.runner import Runner
from tests.helpers import COURSE

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the programs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def runner():
    with Runner(COURSE) as runner:
        yield runner


@pytest.fixture(scope="session")
def handout():
    """The files of a handout that was made with no course file."""
    return handout_members(COURSE)[0]


@pytest.fixture
def lab(tmp_path):
    """A new lab, so that no test reads or changes the working copy of this one."""
    lay_out(COURSE, tmp_path / "lab")
    return tmp_path / "lab"


@pytest.fixture
def solved_lab(lab):
    for file, source in COURSE.solved().items():
        (lab / file).write_bytes(source)
    return lab
