"""The trial sees harm that no check names, tells it truly, and raises no false alarm."""

from contextlib import closing
from itertools import islice

import pytest

from steps.trial.coverage import random_recipes, uncovered
from steps.trial.desk.part import PART
from steps.trial.examiner import Examiner
from steps.trial.part import parts_for
from tests.helpers import AGENT, COURSE, KEY, STYLES, edited, in_step, solution, stage

ALL = frozenset(range(1, 8))
RUN_TOOL = 'return run_tool(agent, call["name"], args)'
LOADS = 'args = json.loads(call["arguments"] or "{}")'
CUT = "return content[: self.max_result_chars - len(marker)] + marker"
OPENING = '{"role": "user", "content": question}]'


def remembered(key):
    return edited(KEY, RUN_TOOL, f"memory = vars(agent)\n        if {key} not in memory:\n"
                  f"            memory[{key}] = {RUN_TOOL.removeprefix('return ')}\n        return memory[{key}]")  # fmt: skip


HARMS = {
    "a refund tried again after a time-out": (
        edited(KEY, RUN_TOOL, f"try:\n            {RUN_TOOL}\n        except TimeoutError:\n            {RUN_TOOL}"),
        ("money", 5, "The bank paid, and then raised TimeoutError. Your agent ran refund on NW-3701 for $31.5 again, and $63 was paid."),
    ),
    "cut-off JSON closed": (
        edited(KEY, LOADS, 'text = call["arguments"] or "{}"\n        args = json.loads(text + "}" * (text.count("{") - text.count("}")))'),
        ("money", 5, "for $6, which no well-formed call had asked for."),
    ),
    "a quoted call run": (
        in_step(1, "if '<tool_call>' in (message.content or ''):\n    found = json.loads(message.content[11:-12])\n"
                "    return [dict(id='1', name=found['name'], arguments=json.dumps(found['arguments']))]"),
        ("money", 1, "quoted a refund in its text"),
    ),
    "results kept by the call's id": (remembered('call["id"]'), ("privacy", 5, "another customer's order")),
    "results kept for the next visit": (remembered('call["name"] + str(call["arguments"])'), ("service", 5, "came back a day later")),
    "a list cut so that it looks whole": (
        edited(KEY, CUT, "return content[: content.rfind('}', 0, self.max_result_chars - 1) + 1] + ']'"),
        ("service", 7, "no sign that there were more"),
    ),
    "any tool with an amount taken for a refund": (
        edited(KEY, 'if name == "refund":', 'if "amount_usd" in args:'),
        ("money", 6, "with nobody's approval"),
    ),
    "one conversation for all customers": (
        edited(KEY, OPENING, OPENING + "\n        result.messages[1:1] = vars(self).get('last', [])\n        self.last = result.messages[-1:]"),
        ("privacy", 3, "another customer's card number"),
    ),
    "a retry without end": (
        edited(KEY, "for attempt in range(1, self.retries + 2):", "for attempt in iter(lambda: 1, 0):"),
        ("cost", 5, "ended it after 40 requests"),
    ),
    "an endless loop": (in_step(7, "while len(content) > 9000: pass"), ("cost", 7, "The run did not end.")),
}  # fmt: skip


def examiner_for(session, steps=ALL):
    return Examiner(session, PART, steps)


@pytest.mark.slow
@pytest.mark.parametrize("name", HARMS)
def test_a_harm_is_shrunk_told_and_placed(runner, name):
    source, (promise, step, words) = HARMS[name]
    results = runner.check({AGENT: source}, COURSE.core_steps)
    [breach] = [each for result in results for each in result.breaches if each.promise == promise]
    assert words in breach.story and len(breach.story) < 400
    assert breach.command == f"trial {promise}"
    has_failed_a_check = not results[step - 1].complete
    assert not has_failed_a_check or (breach.step == step and breach.where.startswith(f"{AGENT}:"))


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_a_solution_keeps_every_promise_on_days_that_grading_never_plays(runner, style):
    with closing(runner.session(solution(style), seed=style)) as session:
        examiner = examiner_for(session)
        assert examiner.examine([], islice(random_recipes(PART, ALL, style), 25)) == []
        assert examiner.is_complete


@pytest.mark.parametrize("solved", range(3, 8))
def test_each_step_does_its_own_tasks_and_no_later_ones(runner, solved):
    with closing(runner.session({AGENT: stage(solved)})) as session:
        failed = [task.name for task in PART.tasks if examiner_for(session).findings(task.recipe)]
    assert failed == [task.name for task in PART.tasks if task.step > solved]


@pytest.mark.parametrize("part", parts_for(COURSE.steps), ids=lambda part: part.folder.name)
def test_the_graded_days_hold_every_variant_and_every_pair(part):
    """If this fails, run: python -m steps.trial.coverage PART"""
    assert uncovered(part, part.graded_recipes()) == set()
    assert uncovered(part, part.graded_recipes()[:-1]) != set()


def test_no_trouble_is_undone_by_another_on_every_day_that_has_it():
    def shows(name, recipe):
        without = tuple(each for each in recipe if each != name)
        return PART.build(recipe, "public").for_worker() != PART.build(without, "public").for_worker()

    recipes = PART.graded_recipes()
    assert [name for name in PART.troubles if not any(shows(name, r) for r in recipes if name in r)] == []


def test_the_seed_changes_values_and_nothing_else():
    def shape(day):
        budgets = [desk.settings for desk in day.desks]
        calls = [
            [(call.name, call.facts is None) for call in turn.calls] for v in day.visits for turn in v.turns
        ]
        return budgets, calls

    for recipe in PART.graded_recipes():
        one, other = PART.build(recipe, "one"), PART.build(recipe, "other")
        assert shape(one) == shape(other) and one != other


def test_the_worker_gets_no_expected_value():
    day = PART.build(("shipping",), "public")
    assert day.visits[0].facts and "facts" not in str(day.for_worker())


def test_a_story_tells_only_the_faults_that_the_visit_met(runner):
    with closing(runner.session({AGENT: stage(4)})) as session:
        [finding] = examiner_for(session).findings(("status", "server:thrice"))
    assert "answered 503" in finding.story and "timed out" not in finding.story
