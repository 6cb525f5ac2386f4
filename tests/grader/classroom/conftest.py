import pytest

from grader.classroom.checking import class_check, jobs
from tests.grader.classroom.room import TWO_STEPS, Classroom

_answers = {}  # the same files are checked only once in a session


@pytest.fixture
def classroom(tmp_path, monkeypatch, capsys, runner):
    room = Classroom(tmp_path, capsys)

    class JobsInThisProcess:
        def __init__(self, setup, count):
            self.setup = setup

        def protections(self):
            return list(class_check.PROTECTIONS)

        def check(self, work):
            for key, files in work:
                source = files.get("lab/agent.py")
                room.checked += [source] * (key != "key")
                memo = str([files, self.setup.steps, self.setup.seed])
                if memo not in _answers:
                    _answers[memo] = jobs.answer(runner, self.setup, files)
                yield key, room.faults[source].pop() if room.faults.get(source) else _answers[memo]

        def close(self):
            pass

    monkeypatch.setattr(class_check, "Jobs", JobsInThisProcess)
    monkeypatch.chdir(tmp_path)
    room.write({"course.toml": TWO_STEPS})
    return room
