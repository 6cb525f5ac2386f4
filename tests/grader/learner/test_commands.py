"""The learner's commands, as a learner runs them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from datetime import datetime

import pytest

from grader.checking.syllabus import SYLLABUS, Milestone, Syllabus
from tests.helpers import (
    AGENT,
    AGENTLAB,
    COURSE,
    KEY,
    ROOT,
    agentlab,
    edited,
    environment,
    grades_in,
    in_step,
    need,
    run,
    stage,
    unwrapped,
    wait_until,
    write_files,
)

pytestmark = pytest.mark.slow

OFF_BY_ONE = edited(KEY, "result.steps >= self", "result.steps > self")


@pytest.mark.parametrize("words", ["check-step 3", "check-step N=loop"])
def test_make_check_step_is_agentlab_check(lab, words):
    assert "Step 3 is not written yet" in run(["make", *words.split()], lab, status=2)


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("check-step write-a-tool", "check write-a-tool"),
        ("lesson mcp", "lesson mcp"),
        ("trial", "trial"),
        ("trial split-refund ARGS=--json", "trial split-refund --json"),
        ("new docs", "new docs"),
        ("new DIR=../mine", "new ../mine"),
        ("update handout.zip", "update handout.zip"),
        ("update HANDOUT=h.zip ARGS=--yes", "update h.zip --yes"),
        ("handout COURSE=c.toml", "handout --course=c.toml"),
        ("course-file OUT=c.toml", "course-file --out=c.toml"),
        ("grade SUBMISSIONS=s MILESTONE=m REVIEW=r", "grade s --milestone=m --review=r"),
    ],
)
def test_a_make_target_passes_its_words_on(tmp_path, words, command):
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / "docs").mkdir()
    assert unwrapped(run(["make", "-s", *words.split(), "AGENTLAB=echo"], tmp_path)) == command


@pytest.mark.parametrize(("uv_status", "installers"), [(0, ["uv"]), (1, ["uv", "pip"]), (None, ["pip"])])
def test_make_installs_with_uv_where_it_works_and_else_with_pip(tmp_path, uv_status, installers):
    shutil.copy(ROOT / "Makefile", tmp_path)
    programs = {
        "bin/uv": f"echo uv $*; exit {uv_status}",
        ".venv/bin/python": "echo pip $*",
        ".venv/bin/pip": "",
    }
    write_files(tmp_path, {"pyproject.toml": "", "requirements.lock": "", ".venv/installed": ""})
    for name, script in programs.items():
        (write_files(tmp_path, {name: f"#!/bin/sh\n{script}\n"}) / name).chmod(0o755)
    path = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    said = run(["make", "-s", "extra", "mcp", *["UV="] * (uv_status is None)], tmp_path, env=path)
    assert (
        re.findall(r"(?m)^(\w+) .*--constraint requirements.lock.* --editable \.\[mcp\]$", said) == installers
    )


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
    assert "tasks done" in said and "What comes next" in said


def test_a_step_that_passes_shows_its_gain_and_one_that_fails_runs_no_trial(lab):
    (lab / AGENT).write_bytes(stage(4))
    said = agentlab("check", "budgets", cwd=lab)
    assert "In the trial" in said and "stuck-model" in said and "lesson 5" in said
    (lab / "steps/commands/trial.py").write_text("raise RuntimeError('it was loaded')")
    assert "not written yet" in agentlab("check", 5, cwd=lab, status=1)


@pytest.mark.parametrize(("due", "status"), [(None, 0), ("2001-01-01T00:00Z", 1), ("2999-01-01T00:00Z", 0)])
def test_check_due_fails_only_for_what_is_past_its_deadline(lab, due, status):
    when = due and datetime.fromisoformat(due.replace("Z", "+00:00"))
    write_files(
        lab, {SYLLABUS: Syllabus({1: 1, 2: 1}, [Milestone("", [1, 2], when)]).to_json(), AGENT: stage(1)}
    )
    assert "1 of 2 points" in agentlab("check", "--due", cwd=lab, status=status)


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
    assert re.search(r"3 failed, \d+ passed", run(command, lab, status=1))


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
    assert "split-refund" in agentlab("replay", "nonesuch", cwd=lab, status=2)


def test_replay_takes_a_recording_of_an_agent_with_the_learners_own_tools(solved_lab):
    module = (solved_lab / "lab/physics.py").read_text("utf-8").replace('= "physics",', '= "mine",')
    recording = (solved_lab / "fixtures/jpsi-decay.json").read_text("utf-8").replace('"physics"', '"mine"')
    write_files(solved_lab, {"run.json": recording})
    assert "no file in lab/" in unwrapped(agentlab("replay", "run.json", cwd=solved_lab, status=2))
    write_files(solved_lab, {"lab/mine.py": module})
    assert 'gets      "1.5448 GeV"' in agentlab("replay", "run.json", cwd=solved_lab)


def test_lesson_8_shows_what_poor_wording_does(solved_lab):
    vague, blunt, own = run([sys.executable, "lab/try_wording.py"], solved_lab).split("\nWith ")[1:]
    assert "calls " not in vague.partition("used")[0] and "1.5485 GeV" in vague
    assert blunt.count('{"error": "no"}') == 3 and "1.5448" not in blunt
    assert own.count('{"error"') == 1 and "1.5448 GeV" in own
    assert "1.5485 GeV" in COURSE.step(8).lesson()


def test_replay_with_no_name_lists_the_transcripts():
    assert "split-refund" in unwrapped(agentlab("replay"))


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


@pytest.mark.parametrize(("command", "status"), [("check 3", 1), ("submit", 0)])
def test_a_syntax_error_is_named_and_blamed_on_no_rule(lab, command, status):
    (lab / AGENT).write_bytes(KEY + b"while True\n")
    said = agentlab(*command.split(), cwd=lab, status=status)
    assert "Your file cannot be imported" in said and "SyntaxError" in said and "while True" in said
    assert not re.search(r"(?m)^ +rule ", said) and "This agent would" not in unwrapped(said)


@pytest.mark.parametrize("command", ["trial", "replay loop"])
def test_a_file_that_is_not_source_is_named_once(lab, command):
    (lab / AGENT).write_bytes(KEY.decode().encode("utf-16"))
    assert unwrapped(agentlab(*command.split(), cwd=lab, status=1)).count("saved as UTF-16 text") == 1


def test_what_submit_says_is_what_grade_gives(lab):
    (lab / AGENT).write_bytes(OFF_BY_ONE)
    (lab / "lab/physics.py").write_bytes(COURSE.solved([8])["lab/physics.py"])
    said = agentlab("submit", "--out", "in/ada.zip", cwd=lab)
    points = re.search(r"(?m)^([\d.]+) of 100 points", said)[1]
    assert 90 < float(points) < 100 and re.search(r"✓ +8 ", said)
    assert zipfile.ZipFile(lab / "in/ada.zip").read(AGENT) == OFF_BY_ONE
    agentlab("grade", "in", "--seed", "public", cwd=lab)
    assert grades_in(lab / "grades")["ada"]["score"] == points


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


def test_watch_fits_a_terminal_of_80_by_24(lab):
    need(shutil.which("tmux"), "tmux")
    tmux = ["tmux", "-u", "-f", os.devnull, "-L", f"agentlab-test-{os.getpid()}"]

    def screen_with(text):
        wait_until(lambda: text in run([*tmux, "capture-pane", "-p"], lab))
        return run([*tmux, "capture-pane", "-p"], lab)

    noisy = "for n in range(300): print(n, 'x' * 200)\n        if result.steps >"
    (lab / AGENT).write_bytes(edited(stage(4), "if result.steps >=", noisy))
    run([*tmux, "new-session", "-d", "-x", 80, "-y", 24, shlex.join([*AGENTLAB, "watch"])], lab)
    try:
        shown = screen_with("✗ 4.1")
        assert "3 of 7 steps" in shown and "See it:" in shown and "q quit" in shown
        (lab / AGENT).write_bytes(stage(4))
        shown = screen_with("In the trial")
        assert "Step 4 passes" in shown and "Step 5 is not written yet" in shown
        run([*tmux, "send-keys", "l"], lab)
        assert "See it work" not in screen_with("Two things fail in a run")
        run([*tmux, "send-keys", *["Space"] * 9], lab)
        screen_with("See it work")
        run([*tmux, "send-keys", "s", "3", "Up", "Enter"], lab)
        assert "Step 2: " in screen_with("checks pass")
    finally:
        subprocess.run([*tmux, "kill-server"], check=False)


def test_only_step_10_loads_the_anthropic_sdk(solved_lab):
    (solved_lab / "lab/anthropic.py").write_text("raise RuntimeError('it was loaded')")
    assert "checks pass" in agentlab("check", 8, cwd=solved_lab)
    assert "it was loaded" in agentlab("check", 10, cwd=solved_lab, status=3)


def test_the_worker_of_step_10_does_not_load_the_chat_client(solved_lab):
    file = solved_lab / "lab/claude_agent.py"
    file.write_bytes(file.read_bytes() + b"\nassert 'fake_client' not in sys.modules\n")
    assert "checks pass" in agentlab("check", 10, cwd=solved_lab)
