"""What check, status and the lessons print, in this process."""

import json
import re
from dataclasses import replace
from datetime import datetime, timezone

import pytest

from grader import terminal
from grader.checking.scoring import Scoring
from grader.checking.syllabus import SYLLABUS, Milestone, Syllabus
from grader.course import Course
from grader.errors import InputError
from grader.learner import lessons
from grader.learner.output import show_outcome, show_step
from grader.learner.overview import show_overview
from tests.helpers import AGENT, COURSE, KEY, STARTER, agentlab, edited, stage, unwrapped, write_files
from tests.mistakes import with_mistake

NO_LIMIT = edited(KEY, "if total > agent.approval_limit and", "if False and")
# Step 3 as its lesson builds it up. Each line begins with the stage that adds it.
STAGED_LOOP = """\
2 began = time.perf_counter()
1 result = Result(question)
1 result.messages = [{"role": "system", "content": self.system}, {"role": "user", "content": question}]
1 while True:
3     if name := self.over_budget(result):
3         result.stopped_by = name
3         break
2     result.steps += 1
1     response = self.call_model(result.messages)
2     if response is None:
2         result.stopped_by = "provider_error"
2         break
2     result.tokens += response.usage and response.usage.total_tokens or 0
1     message = response.choices[0].message
1     result.messages.append(assistant_message(message))
1     if not parse_tool_calls(message):
1         result.answer = text_of(message)
1         break
1     for call in parse_tool_calls(message):
1         refusal = None
3         refusal, start = self.refuse_call(result), time.perf_counter()
1         content = refusal or execute_call(self, call)
3         content = self.on_tool_result(result, call, content, (time.perf_counter() - start) * 1000)
1         result.messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
2         if not refusal:
2             result.tool_calls.append(dict(name=call["name"], arguments=call["arguments"], result=content))
2 result.duration_ms = (time.perf_counter() - began) * 1000
1 return result
"""


def staged(done):
    body = "".join(f"        {line[2:]}\n" for line in STAGED_LOOP.splitlines() if int(line[0]) <= done)
    return edited(stage(2), "        raise todo(3)\n", body) if done else stage(2)


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setattr(terminal.console, "width", 80)
    return lambda: capsys.readouterr().out


def step_screen(runner, printed, source, number):
    [result] = runner.check({AGENT: source}, [COURSE.step(number)])
    show_step(COURSE, result, {AGENT: source})
    return printed()


def overview(runner, printed, files):
    show_overview(runner, files)
    return printed()


@pytest.mark.parametrize(
    ("done", "said", "rules"),
    [
        (0, "Step 3 is not written yet", "3.1 3.5 3.6"),
        (1, "Stage 1 of 3 passes", "3.3 3.4 3.9 3.10"),
        (2, "Stage 2 of 3 passes", "3.2 3.7 3.8"),
        (3, "checks pass", ""),
    ],
)
def test_each_stage_of_step_3_has_its_own_success_and_its_own_rules(runner, printed, done, said, rules):
    screen = step_screen(runner, printed, staged(done), 3)
    assert said in screen and re.findall(r"(?m)^  (3\.\d+) ", screen) == rules.split()
    assert len(screen.splitlines()) <= 26


@pytest.mark.parametrize(
    "name", ["3.4 tokens set and not added", "3.7 a refused call still run", "3.6 text taken for the answer"]
)
def test_stages_never_hide_the_mistake_in_a_finished_loop(runner, printed, name):
    screen = step_screen(runner, printed, with_mistake(COURSE, name)[1][AGENT], 3)
    assert re.search(r"✗ (\S+)", screen)[1] == name.split()[0]


def test_a_mistake_in_stage_1_is_shown_without_the_failures_of_later_stages(runner, printed):
    source = edited(staged(1), "result.answer = text_of(message)", "result.answer = message.content")
    assert re.findall(r"✗ (3\.\d+)", step_screen(runner, printed, source, 3)) == ["3.6"]


def test_a_failed_essential_check_shows_its_harm(runner, printed):
    step, files = with_mistake(COURSE, "29.3 only the last call looked at")
    outcome, _ = runner.check_one(files, step, "forbidden-tools")
    show_outcome(COURSE, step, replace(outcome, harm="This scorer would pass an agent that cancels."))
    assert "This scorer would pass an agent that cancels" in unwrapped(printed())


@pytest.mark.slow
def test_the_points_of_the_overview_add_up(runner, printed):
    screen = overview(runner, printed, {**COURSE.starter(), AGENT: NO_LIMIT})
    earned = round(sum(map(float, re.findall(r"([\d.]+)/\d+ points", screen))), 2)
    assert f"That costs 15 points, so {earned:g} becomes {earned - 15:g}." in unwrapped(screen)
    assert f"\n{earned - 15:g} of 100 points" in screen and "✗ money    ✓ privacy" in screen
    assert max(len(line) for line in screen.splitlines() if "agentlab" not in line) <= 80


def test_a_new_learner_sees_no_broken_promise_and_nothing_of_part_two(runner, printed):
    screen = overview(runner, printed, COURSE.starter())
    assert len(screen.splitlines()) == 12 and "promise" not in screen.lower()


def test_a_step_of_part_two_is_listed_once_it_is_begun(runner, printed):
    screen = overview(runner, printed, COURSE.solved([1, 25]))
    assert re.findall(r"(?m)^(.) (2\d) ", screen) == [("✓", "25")]


@pytest.mark.slow
def test_a_handout_s_weights_caps_and_deadlines_are_used(printed, lab):
    due = datetime(2031, 3, 1, 23, 59, tzinfo=timezone.utc)
    milestones = [Milestone("Start", [1], due, manual={"Style": 5}), Milestone("End", [6])]
    scoring = Scoring(step_cap=25, total_cap=100)
    syllabus = Syllabus({1: 4, 6: 40}, milestones, scoring=scoring, late_policy="Two slip days.")
    write_files(lab, {SYLLABUS: syllabus.to_json(), AGENT: NO_LIMIT})
    screen = unwrapped(agentlab("status", cwd=lab))
    for part in (
        "Start: 4 of 4 points, due Saturday 1 March 2031",
        "End: 10 of 40 points",
        "Style",
        "slip days",
    ):
        assert part in screen


def test_a_file_that_is_not_python_source_is_said_to_be_what_it_is(runner, printed):
    assert "UTF-16" in step_screen(runner, printed, STARTER.decode().encode("utf-16"), 1)


@pytest.mark.parametrize(
    "damaged",
    [b"", b"{", b"[]", b"\xff\xfe", b"[" * 9999, b'{"format_version": 1, "hints_seen": {"1": 1e999}}'],
    ids=range(6),
)
def test_a_damaged_count_of_hints_is_kept_and_begins_again(printed, lab, damaged):
    course = Course(write_files(lab, {".agentlab/progress.json": damaged}))
    lessons.show_next_hint(course, course.step(1))
    assert "hint 1 of 3" in printed()
    assert (lab / ".agentlab/progress.damaged").read_bytes() == damaged
    assert json.loads((lab / ".agentlab/progress.json").read_bytes())["hints_seen"] == {"1": 1}


def test_the_progress_of_a_later_release_is_left_alone(lab):
    course = Course(write_files(lab, {".agentlab/progress.json": '{"format_version": 2}'}))
    with pytest.raises(InputError, match="later release"):
        lessons.show_next_hint(course, course.step(1))


@pytest.mark.parametrize(
    ("on_path", "by_uv", "opening"),
    [(False, False, ".venv/bin/"), (True, False, ""), (True, True, "uv run ")],
)
def test_a_lesson_s_commands_need_no_activation(printed, tmp_path, monkeypatch, on_path, by_uv, opening):
    scripts = write_files(tmp_path / ".venv/bin", {"agentlab": "", "python": ""})
    for script in scripts.iterdir():
        script.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.executable", str(scripts / "python"))
    monkeypatch.setattr("os.environ", {"PATH": str(scripts if on_path else tmp_path)})
    if by_uv:
        monkeypatch.setenv("UV_RUN_RECURSION_DEPTH", "1")
    lessons.show_lesson(COURSE.step(1))
    commands = [line.strip() for line in printed().splitlines()]
    assert f"{opening}agentlab check 1" in commands and f"{opening}python lab/agent.py --one-shot" in commands


def test_the_first_line_of_each_file_in_the_lab_says_whose_it_is():
    for file, source in COURSE.starter().items():
        assert source.startswith(b'"""Your file, for '), file
    guide = (COURSE.root / "lab/README.md").read_text("utf-8")
    given = {"given", "tools", "command_line", "assistant", "fake_client", "transcripts", "live", "printing"}
    for name in given:
        assert (COURSE.root / f"lab/{name}.py").read_bytes().startswith(
            b'"""Given'
        ) and f"`{name}.py`" in guide
