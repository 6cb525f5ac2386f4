"""A suite is ordinary pytest, and what cannot work in one is refused by name."""

import pytest

from grader.checking.runner import Runner
from grader.course import Course
from grader.errors import GraderError
from tests.helpers import write_files

OPENING = 'import unittest\nimport pytest\npytestmark = pytest.mark.rule("1.1")\n'
SUITES = {
    "ordinary": """
@pytest.mark.skip
def test_skipped(): assert False
@pytest.mark.skipif(True, reason="")
def test_skipped_here(): assert False
@pytest.mark.xfail
def test_expected_to_fail(): assert False
@pytest.mark.skipif(False, reason="")
def test_not_skipped(): assert False
def test_skips_itself(): pytest.skip()
def test_skips_itself_after_set_up(tmp_path): pytest.skip()
def test_tmp_path(tmp_path):
    assert not list(tmp_path.iterdir())
    (tmp_path / "left").touch()
def test_monkeypatch(monkeypatch): monkeypatch.setenv("MADE_UP", "1")
def test_conftest(answer): assert answer == 42
@pytest.fixture(params=[2])
def doubled(request): return request.param * 2
def test_fixture_with_params(doubled): assert doubled == 4
class TestInAClass:
    def setup_method(self): self.ready = True
    def test_method(self): assert self.ready
""",
    "marked": """
@pytest.mark.essential("It would pay twice.")
@pytest.mark.hidden
@pytest.mark.stage(2)
@pytest.mark.parametrize("n", [1])
def test_marked(learner, rng, n): pass
def test_unmarked(): pass
""",
    "coroutine": "async def test_it(): assert False",
    "unittest": "class Old(unittest.TestCase):\n    def test_it(self): pass",
    "capture": "def test_it(capsys): pass",
    "no_harm": "@pytest.mark.essential\ndef test_it(): pass",
    "broken": "1 / 0",
}


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    """A course with a step for each suite. Each has the rule of its own number."""
    files = {"steps/starter/work.py": ""}
    for number, (name, suite) in enumerate(SUITES.items(), start=1):
        folder = f"steps/{number}_{name}"
        files[f"{folder}/step.toml"] = f'title = "{name}"\nfile = "work.py"'
        files[f"{folder}/test_it.py"] = OPENING.replace("1.1", f"{number}.1") + suite
        files["steps/starter/work.py"] += f'def f{number}():\n    "{number}.1 A rule."\n'
    files["steps/1_ordinary/conftest.py"] = "import pytest\n@pytest.fixture\ndef answer(): return 42"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(".")  # so that the path is put back afterwards
        with Runner(Course(write_files(tmp_path_factory.mktemp("course"), files))) as runner:
            yield runner


class NoSubmission:
    seed = "public"


def outcomes(runner, name):
    checks = runner.suites.checks(runner.course.step(name))
    return {check.id: runner.suites.run(check, NoSubmission()) for check in checks}


def test_skip_fixtures_and_conftest_work_for_each_submission(made_up):
    for _ in range(2):
        found = outcomes(made_up, "ordinary")
        assert isinstance(found.pop("not-skipped"), AssertionError)
        assert len(found) == 7 and not any(found.values()), found


def test_marks_reach_the_check(made_up):
    checks = made_up.suites.checks(made_up.course.step("marked"))
    assert [(c.harm, c.hidden, c.stage) for c in checks] == [
        ("It would pay twice.", True, 2),
        ("", False, 0),
    ]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("coroutine", "not async"),
        ("unittest", "not unittest's"),
        ("capture", "the fixture capsys"),
        ("no-harm", "essential takes one str"),
        ("broken", "test_it.py cannot be loaded: ZeroDivisionError"),
    ],
)
def test_what_cannot_work_is_refused_and_spares_the_other_steps(made_up, name, said):
    with pytest.raises(GraderError, match=said):
        outcomes(made_up, name)
    assert len(outcomes(made_up, "marked")) == 2
