"""`verify --write` moves the stubs of a key with step markers into the starter."""

import pytest

from grader.authoring.starters import write_starter
from grader.course import Course
from grader.errors import InputError
from tests.helpers import write_files

HEAD = 'def redact(text):\n    """11.1 Hide it."""\n'
ANSWER, HELPER = "    return _hidden(text)\n", "def _hidden(text):\n    return text[:0]\n"
MARKED = (
    f"{HEAD}    # begin step 11\n    # stub: return text\n{ANSWER}    # end step 11\n"
    f"\n\n# begin step 11\n{HELPER}# end step 11\n"
)


def course_with(folder, key):
    step = 'title = "Privacy"\nfile = "lab/privacy.py"\n'
    files = {"steps/11_privacy/step.toml": step, "steps/solution/privacy.py": key}
    return Course(write_files(folder, {**files, "steps/course.toml": ""}))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_marked_key_is_refused_until_it_is_migrated(tmp_path, newline):
    course = course_with(tmp_path, MARKED.replace("\n", newline))
    with pytest.raises(InputError, match="agentlab verify --write"):
        course.solved()
    write_starter(course)
    assert course.solved()["lab/privacy.py"].decode() == f"{HEAD}{ANSWER}\n\n{HELPER}"
    starter = f"{HEAD}    # TODO step 11\n    return text\n".encode()
    assert course.read("steps/starter/privacy.py") == course.read("lab/privacy.py") == starter


def test_a_stray_marker_cannot_put_an_answer_in_the_starter(tmp_path):
    course = course_with(tmp_path, key := MARKED.replace("end step 11", "end step 12", 1))
    with pytest.raises(InputError, match="unmatched"):
        write_starter(course)
    assert course.read("steps/solution/privacy.py") == key.encode()
    assert course.read("steps/starter/privacy.py") is None
