import pytest

from grader.classroom.checking import class_check, jobs
from tests.grader.classroom.room import BOTH_STEPS, GRADEBOOK, ONE_STEP, TWO_STEPS, Classroom

_answers = {}  # the same files are checked only once in a session


@pytest.fixture
def classroom(tmp_path, monkeypatch, capsys, runner):
    room = Classroom(tmp_path, capsys)

    class JobsInThisProcess:
        def __init__(self, settings, count):
            self.settings = settings

        def protections(self):
            return room.protections

        def run(self, work):
            for key, files in work:
                source = files.get("lab/agent.py")
                room.checked += [source] * (key != "key")
                memo = str([files, self.settings.steps, self.settings.seed])
                if memo not in _answers:
                    _answers[memo] = jobs.answer(runner, self.settings, files)
                yield key, room.faults[source].pop() if room.faults.get(source) else _answers[memo]

        def close(self):
            pass

    monkeypatch.setattr(class_check, "Jobs", JobsInThisProcess)
    monkeypatch.chdir(tmp_path)
    room.write({"course.toml": TWO_STEPS})
    return room


@pytest.fixture
def room(classroom):
    """A class of two, graded once."""
    classroom.write({"in/ada.py": BOTH_STEPS, "in/bo.py": ONE_STEP, "book.csv": GRADEBOOK})
    classroom.grade()
    classroom.checked.clear()
    return classroom
