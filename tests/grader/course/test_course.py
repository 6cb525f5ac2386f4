"""The course is sound: stages, rules, stubs, transcripts and lessons."""

import ast
import json
import re

import jsonschema
import pytest

import transcripts
from grader.authoring.verify import verify
from tests.helpers import COURSE, ROOT, installed

RULES_BY_STEP = [3, 4, 10, 3, 7, 6, 3, 5, 5, 6]


@pytest.mark.slow
@pytest.mark.parametrize("part", [1, 2])
def test_every_step_verifies(capsys, part):
    assert verify(COURSE, installed(COURSE.steps_of(part))), capsys.readouterr().out


def test_the_starter_is_cut_from_the_key():
    assert COURSE.starter() == COURSE.solved([])


@pytest.mark.parametrize(("step", "count"), list(enumerate(RULES_BY_STEP, start=1)))
def test_every_check_cites_a_rule_in_the_stub_and_every_rule_has_a_check(runner, step, count):
    stated = {number for number, rule in COURSE.rules.items() if rule.step == step}
    assert stated == {f"{step}.{number}" for number in range(1, count + 1)}
    assert {check.rule for check in runner.suites.checks(COURSE.step(step))} == stated


@pytest.mark.parametrize("name", transcripts.names())
def test_a_transcript_fits_the_schema_and_says_where_it_came_from(name):
    transcript = json.loads((ROOT / "fixtures" / f"{name}.json").read_bytes())
    jsonschema.validate(transcript, json.loads((ROOT / "fixtures/schema/transcript.json").read_bytes()))
    assert (transcript["origin"] == "recorded") == name.startswith("recorded-")


@pytest.mark.parametrize("step", range(1, 8))
def test_each_core_step_replays_what_a_real_model_produced(step):
    suites = COURSE.step(step).folder.glob("test_*.py")
    assert any('"recorded-' in suite.read_text("utf-8") for suite in suites)


@pytest.mark.slow
@pytest.mark.parametrize("step", COURSE.steps_of(1), ids=lambda step: step.folder.name)
def test_what_a_lesson_replays_goes_wrong_before_its_step_and_right_after(runner, step):
    names = set(re.findall(r"(?:agentlab replay|--scripted) ([a-z][\w-]+)", step.lesson()))
    assert names <= set(transcripts.names())
    if step.number < 3:  # there is no loop yet
        return

    def conversation(name, through):
        transcript = transcripts.load(name)
        player = next(each for each in COURSE.steps if each.replays == transcript["agent"])
        files = COURSE.solved(range(1, through + 1))
        seen = runner.observe(files, player, "replay", transcript=transcript)
        return [event["text"] for event in seen.events], seen.raised or seen.stopped

    shows_the_next_step = {"runaway"} if step.name == "loop" else set()
    assert all(conversation(name, step.number)[1] is None for name in names - shows_the_next_step)
    assert any(conversation(name, step.number - 1) != conversation(name, step.number) for name in names)


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_engine_and_the_lab_know_nothing_of_each_other():
    lab_modules = {path.stem for path in (ROOT / "lab").iterdir()}
    for path in (ROOT / "grader").rglob("*.py"):
        assert not {name.split(".")[0] for name in imports_of(path)} & {"steps", *lab_modules}, path
    for path in set((ROOT / "lab").rglob("*.py")) - {ROOT / file for file in COURSE.files}:
        assert not {name.split(".")[0] for name in imports_of(path)} & {"steps", "grader"}, path
