"""The docs' examples work, and their links lead somewhere."""

import re

import pytest

from grader.classroom.reading.course_file import read_course_file
from tests.helpers import COURSE, ROOT, agentlab, edited, grades_in, stage, unwrapped, write_files

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STEP = dict(
    re.findall(
        r"(?ms)^`(steps/\S+)`\n\n```\w+\n(.*?)^```$", (ROOT / "docs/adding-a-step.md").read_text("utf-8")
    )
)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#\S*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_course_file_is_valid(tmp_path):
    [example] = re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/course-file.md").read_text("utf-8"))
    settings = read_course_file(write_files(tmp_path, {"c.toml": example}) / "c.toml", COURSE)
    assert sum(settings.weights(COURSE).values()) == 105


@pytest.mark.slow
def test_a_step_added_by_the_page_works_from_verify_to_a_grade(lab):
    assert "✓ Step 11: Privacy" in agentlab("verify", 11, "--write", cwd=write_files(lab, STEP))
    assert "11.1 Replace each run" in agentlab("check", 11, cwd=lab, status=1)
    agentlab("solve", 11, "--yes", cwd=lab)
    agentlab("submit", "--out", "in/ada.zip", cwd=lab)
    write_files(lab, {"in/bo.py": stage(1), "course.toml": "[steps]\n1 = 1\n11 = 5"})
    agentlab("grade", "in", "--course", "course.toml", cwd=lab)
    assert [row["score"] for row in grades_in(lab / "grades").values()] == ["5", "1"]


@pytest.mark.slow
def test_a_suite_s_assert_statements_hold_when_python_optimises(lab):
    suite = "steps/11_privacy/test_privacy.py"
    check = '@pytest.mark.rule("11.1")\ndef test_bare():\n    assert 1 > 2, "kept"\n'
    write_files(lab, STEP | {suite: f"{STEP[suite]}\n\n{check}"})
    said = agentlab("verify", 11, "--write", cwd=lab, status=1, env={"PYTHONOPTIMIZE": "2"})
    assert "AssertionError: kept" in unwrapped(said)


@pytest.mark.slow
@pytest.mark.parametrize(("file", "mark"), [("test_z.py", ""), ("test_a.py", "@pytest.mark.hidden\n")])
def test_a_check_with_the_name_of_another_is_run_too(lab, file, mark):
    body = 'assert not learner.run("redact", text="a")'
    check = f'{mark}@pytest.mark.rule("11.1")\ndef test_cards(learner):\n    {body}'
    write_files(lab, STEP | {f"steps/11_privacy/{file}": f"import pytest\n\n{check}\n"})
    assert "The key fails cards-2" in unwrapped(agentlab("verify", 11, "--write", cwd=lab, status=1))


@pytest.mark.parametrize(
    ("file", "old", "new", "fault"),
    [
        ("11_privacy/test_privacy.py", "@pytest.mark.stub_passes\n", "", "The stub earns points"),
        ("11_privacy/test_privacy.py", '"11.2"', '"11.1"', "Rule 11.2 has no check"),
        ("11_privacy/test_privacy.py", '"11.2"', '"11.3"', "cites no rule"),
        (
            "11_privacy/test_privacy.py",
            '"11.1")',
            '"11.1")\n@pytest.mark.constant_passes',
            "key earns nothing",
        ),
        ("11_privacy/hints.md", "## The shape", "", "needs 3 hints"),
        ("solution/privacy.py", "{16}", "{15}", "The key fails cards"),
    ],
    ids=range(6),
)
@pytest.mark.slow
def test_verify_finds_an_unsound_step(lab, file, old, new, fault):
    write_files(lab, STEP | {f"steps/{file}": edited(STEP[f"steps/{file}"].encode(), old, new)})
    assert fault in unwrapped(agentlab("verify", 11, "--write", cwd=lab, status=1))
