"""The learner's commands, as a learner runs them."""

import json
import os
import re
import shlex
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.errors import InputError
from grader.learner.trace import read_spans
from tests.helpers import (
    AGENT,
    AGENTLAB,
    COURSE,
    KEY,
    agentlab,
    edited,
    environment,
    in_step,
    run,
    stage,
    unwrapped,
    wait_until,
)

OFF_BY_ONE = edited(KEY, "result.steps >= self", "result.steps > self")


@pytest.mark.parametrize("words", ["check-step 3", "check-step 03", "check-step N=3"])
def test_make_check_step_is_agentlab_check(lab, words):
    assert "Step 3 is not written yet" in run(["make", *words.split()], lab, status=2)
    (lab / AGENT).write_bytes(stage(3))
    assert run(["make", "-s", *words.split()], lab) == agentlab("check", 3, cwd=lab)


@pytest.mark.parametrize("words", ["check-step", "check-step 12", "check-step x", "hint"])
def test_a_missing_or_unknown_step_lists_the_steps(lab, words):
    said = run(["make", *words.split()], lab, status=2)
    assert all(step.title in said for step in COURSE.steps)


def test_make_help_lists_the_targets(lab):
    said = run(["make", "help"], lab)
    assert all(f"make {target} " in said for target in ("check-step", "watch", "hint", "submit", "grade"))


def test_check_and_status_show_every_step_and_what_is_next(lab):
    (lab / AGENT).write_bytes(stage(2))
    assert "20 of 100 points" in agentlab("check", cwd=lab, status=1)
    assert "Next: step 3. Write Agent.run" in agentlab("status", cwd=lab / "lab")
    (lab / AGENT).write_bytes(KEY)
    said = agentlab("check", cwd=lab)
    assert "100 of 100 points" in said and said.count("elective, not started") == 3


def test_a_failure_teaches_and_its_command_reruns_that_check(lab):
    (lab / AGENT).write_bytes(
        edited(OFF_BY_ONE, "if result.steps >", "print('\\x1b[2J[b]hi')\n        if result.steps >")
    )
    said = agentlab("check", 4, cwd=lab, status=1)
    for part in ("✗ 4.1", "expected  'max_steps'", "actual    None", "used >= limit", "in over_budget"):
        assert part in said
    assert "\\x1b[2J[b]hi" in said and "\x1b" not in said
    assert max(len(line) for line in said.splitlines() if "agentlab" not in line) <= 80
    again = agentlab(*shlex.split(re.search(r"See it: \S+ (.*)", said)[1]), cwd=lab, status=1)
    assert "Scenario 1" in again and again.count("✗") == 1


def test_a_console_that_is_not_utf8_gets_ascii(lab):
    (lab / AGENT).write_bytes(in_step(1, "raise ValueError('é李')"))
    for command, status in ((["check"], 1), (["lesson", 1], 0), (["hint", 3], 0)):
        assert agentlab(*command, cwd=lab, status=status, env={"PYTHONIOENCODING": "ascii"}).isascii()


def test_no_color_is_obeyed_on_a_terminal(lab):
    colour = re.compile(r"\x1b\[(\d;)?3\dm")
    terminal = {"TTY_COMPATIBLE": "1", "TERM": "xterm"}
    assert colour.search(agentlab("check", 1, cwd=lab, status=1, env=terminal))
    assert not colour.search(agentlab("check", 1, cwd=lab, status=1, env={**terminal, "NO_COLOR": "1"}))


def test_plain_pytest_runs_a_suite_on_the_working_copy(lab):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=line", "steps/04_budgets"]
    (lab / AGENT).write_bytes(OFF_BY_ONE)
    assert "3 failed, 7 passed" in run(command, lab, status=1)


def test_hints_come_one_at_a_time(lab):
    said = [agentlab("hint", 2, cwd=lab) for _ in range(4)]
    assert [re.search(r"hint (\d) of 3", each)[1] for each in said[:3]] == ["1", "2", "3"]
    assert "seen all" in said[3] and "hint 1 of 3" in agentlab("hint", 8, cwd=lab)
    progress = json.loads((lab / ".agentlab/progress.json").read_bytes())
    assert progress == {"format_version": 1, "hints_seen": {"2": 3, "8": 1}}


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("loop", "shipping_quote(weight_kg="),
        ("flaky", "wait 2 s"),
        ("split-refund", "denied refund:"),
        ("big-result", "cut from"),
        ("big-batch", "refused"),
        ("dimuon", "90.910"),
        ("tauon", "2.903e-13"),
        ("jpsi-decay", '): "1.5448 GeV"'),
        ("docs-search", "[trigger.md]"),
        ("course-price", ": 5499"),
    ],
)
def test_replay_shows_the_conversation(name, shown):
    assert shown in unwrapped(agentlab("replay", name, "--solution"))


def test_replay_shows_reasoning_on_request():
    assert "\nreasoning " not in agentlab("replay", "tauon", "--solution")
    assert "\nreasoning " in agentlab("replay", "tauon", "--solution", "--show-reasoning")


def test_replay_says_where_a_server_would_refuse(lab):
    (lab / AGENT).write_bytes(edited(KEY, "for call in calls:\n", "for call in calls[:1]:\n"))
    assert "A real server refuses request 2" in unwrapped(agentlab("replay", "parallel", cwd=lab, status=1))
    assert "loop, parallel" in agentlab("replay", "nonesuch", cwd=lab, status=2)


def test_replay_with_no_name_lists_the_transcripts():
    assert "loop, parallel" in unwrapped(agentlab("replay"))


def test_a_missing_trace_says_what_writes_one(lab):
    assert "once step 7 is done" in agentlab("trace", "trace.jsonl", cwd=lab, status=2)


def test_debug_stops_at_a_breakpoint_in_the_real_file(lab):
    (lab / AGENT).write_bytes(in_step(1, "breakpoint()"))
    said = agentlab("check", 1, "--only", "one-call", "--debug", cwd=lab, typed="p message.role\nc\n")
    assert str(lab / AGENT) in said and "'assistant'" in said and "✓ 1.1" in said
    (lab / AGENT).write_bytes(KEY)
    assert "checks pass" in agentlab("check", 5, "--debug", cwd=lab)


def test_trace_draws_what_step_7_wrote(solved_lab):
    run([sys.executable, AGENT, "--scripted", "big-result", "--trace", "trace.jsonl"], solved_lab)
    assert re.search(
        r"step 1 +list_orders .*█.* ms +\d+ chars cut", agentlab("trace", "trace.jsonl", cwd=solved_lab)
    )


@given(
    st.dictionaries(
        st.sampled_from(["step", "elapsed_ms", "result_chars"]), st.floats() | st.text() | st.none()
    )
)
def test_a_trace_line_is_read_or_named(tmp_path_factory, changes):
    good = {"step": 1, "tool": "f", "elapsed_ms": 1, "result_chars": 1, "truncated": False}
    path = tmp_path_factory.mktemp("trace") / "trace.jsonl"
    path.write_text(f"{json.dumps(good)}\n\n{json.dumps(good | changes)}\n")
    try:
        assert len(read_spans(path)) == 2
    except InputError as error:
        assert "line 3" in str(error)


@pytest.mark.parametrize(("command", "status"), [("check 3", 1), ("submit", 0)])
def test_a_syntax_error_is_named_and_blamed_on_no_rule(lab, command, status):
    (lab / AGENT).write_bytes(KEY + b"while True\n")
    said = agentlab(*command.split(), cwd=lab, status=status)
    assert "One fault stops every check" in said and "SyntaxError" in said and "while True" in said
    assert not re.search(r"(?m)^ +rule ", said)


def test_what_submit_says_is_what_grade_gives(lab):
    (lab / AGENT).write_bytes(OFF_BY_ONE)
    (lab / "lab/physics.py").write_bytes(COURSE.solved([8])["lab/physics.py"])
    said = agentlab("submit", "--out", "in/ada.zip", cwd=lab)
    assert "97 of 100 points" in said and re.search(r"✓ +8 ", said)
    assert zipfile.ZipFile(lab / "in/ada.zip").read(AGENT) == OFF_BY_ONE
    assert "Median 97 of 100" in agentlab("grade", "in", cwd=lab)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_watch_checks_each_save_moves_on_and_takes_keys(lab, tmp_path):
    keyboard, terminal = os.openpty()
    screen = tmp_path / "screen"
    with screen.open("wb") as output:
        watcher = subprocess.Popen(
            [*AGENTLAB, "watch"], cwd=lab, env=environment(), stdin=terminal, stdout=output
        )

    def wait_for(text):
        wait_until(lambda: text.encode() in screen.read_bytes())

    try:
        wait_for("Step 1 is not written yet")
        (lab / AGENT).write_bytes(b"def (")
        wait_for("SyntaxError")
        (lab / AGENT).write_bytes(stage(2))
        wait_for("Step 3 is not written yet")
        os.write(keyboard, b"h")
        wait_for("Step 3, hint 1 of 3")
        os.write(keyboard, b"l")
        wait_for("Your task")
        (lab / AGENT).write_bytes(KEY)
        wait_for("All of these steps pass")
        os.write(keyboard, b"q")
        assert watcher.wait(60) == 0
    finally:
        watcher.kill()
        os.close(keyboard)
        os.close(terminal)


def test_only_step_10_loads_the_anthropic_sdk(solved_lab):
    (solved_lab / "lab/anthropic.py").write_text("raise RuntimeError('it was loaded')")
    assert "checks pass" in agentlab("check", 8, cwd=solved_lab)
    assert "it was loaded" in agentlab("check", 10, cwd=solved_lab, status=3)


def test_the_worker_of_step_10_does_not_load_the_chat_client(solved_lab):
    file = solved_lab / "lab/claude_agent.py"
    file.write_bytes(file.read_bytes() + b"\nassert 'fake_client' not in sys.modules\n")
    assert "checks pass" in agentlab("check", 10, cwd=solved_lab)
