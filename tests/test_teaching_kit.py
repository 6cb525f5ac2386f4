"""The kit's course files grade a class, and its demonstrations fail as the page says."""

import re
import sys

import pytest

from grader.classroom.reading.course_file import read_course_file
from tests.helpers import (
    AGENT,
    AGENTLAB,
    COURSE,
    ROOT,
    agentlab,
    grades_in,
    run,
    stage,
    unwrapped,
    write_files,
)

KIT = ROOT / "docs/teaching-kit"
DEMONSTRATIONS = re.findall(
    r"(?m)^### (\d)\..*\n\n`(.+?)` [^`]+`(.+?)`", KIT.with_suffix(".md").read_text("utf-8")
)


@pytest.mark.parametrize(("name", "points"), [("workshop", 45), ("unit", 100), ("term", 220)])
def test_a_course_file_has_its_plan_s_points(name, points):
    assert sum(read_course_file(KIT / f"{name}.toml", COURSE).weights(COURSE).values()) == points


@pytest.mark.slow
@pytest.mark.parametrize(("name", "milestone"), [("workshop", ""), ("unit", "loop"), ("term", "loop")])
def test_the_first_three_steps_earn_all_of_the_first_grading(tmp_path, name, milestone):
    write_files(tmp_path, {"in/ada.py": stage(3)})
    options = ["--course", KIT / f"{name}.toml", *["--milestone", milestone] * bool(milestone)]
    agentlab("grade", tmp_path / "in", "--out", tmp_path / "grades", *options)
    assert grades_in(tmp_path / "grades" / milestone)["ada"]["score"] == "45"


@pytest.mark.parametrize("step", range(1, 8))
def test_a_demonstration_shows_what_the_page_says(lab, step):
    number, command, shown = DEMONSTRATIONS[step - 1]
    program, *arguments = command.split()
    write_files(lab, {AGENT: stage(3)})
    start, folder = ([sys.executable], ROOT) if program == "python" else (AGENTLAB, lab)
    said = run([*start, *arguments], folder, status=int(step in (1, 2, 4, 5)))
    assert (int(number), shown in unwrapped(said)) == (step, True)


def test_the_kit_stays_out_of_the_handout(handout):
    assert [name for name in handout if "teaching-kit" in name or "interviews.md" in name] == []
