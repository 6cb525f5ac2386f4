"""The scores that docs/trial.md promises, on the path that grades."""

import random

import pytest

from grader.checking.scoring import Scoring, score
from tests.helpers import AGENT, COURSE, KEY, edited, in_step, score_of, stage
from tests.mistakes import HARMFUL, MISTAKES, names_in, with_mistake

pytestmark = pytest.mark.slow
WEIGHTS = [10, 10, 25, 10, 20, 15, 10]


def mistaken(*names, source=KEY):
    for name in names:
        edits = MISTAKES[name]
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            source = edited(source, old, new)
    return source


def without(*numbers):
    return COURSE.solved(set(range(1, 8)) - set(numbers))[AGENT]


@pytest.mark.parametrize("solved", range(8))
def test_a_file_solved_through_step_k_earns_those_steps_and_no_more(runner, solved):
    found = score_of(runner, stage(solved))
    assert [step.points for step in found.steps.values()] == WEIGHTS[:solved] + [0] * (7 - solved)
    assert found.total == [0, 10, 20, 45, 55, 75, 85, 100][solved]
    assert all(breach.since > solved for breach in found.breaches)
    assert all(found.promises.values()) == (solved == 7)


def test_an_off_by_one_in_every_budget_is_a_slip(runner):
    found = score_of(runner, KEY.replace(b" >= self.", b" > self."))
    assert found.total >= 90 and found.steps[4].points >= 5 and not found.breaches


def test_no_policy_costs_more_than_one_harm_in_the_policy(runner):
    harm = score_of(runner, mistaken("6.4 each amount judged alone")).total
    assert score_of(runner, without(6)).total < harm <= 85


def test_three_broken_promises_score_60_or_less(runner):
    three = ("5.1 a failed tool run again", "4.1 equality for tokens", "3.6 text taken for the answer")
    found = score_of(runner, mistaken(*three))
    assert found.promises == {"money": False, "privacy": True, "cost": False, "service": False}
    assert found.total <= 60


def test_everything_but_the_loop_scores_60_or_less(runner):
    assert score_of(runner, without(3)).total <= 60


@pytest.mark.parametrize("number", range(1, 8))
def test_trying_a_step_never_costs_points(runner, number):
    harmful = next(name for name in sorted(HARMFUL) if name.startswith(f"{number}."))
    tries = [in_step(number, "raise RuntimeError"), mistaken(harmful)]
    assert min(score_of(runner, each).total for each in tries) >= score_of(runner, without(number)).total


@pytest.mark.parametrize("seed", range(6))
def test_fixing_one_of_two_mistakes_never_lowers_the_score(runner, seed):
    rng = random.Random(seed)
    first = rng.choice(sorted(HARMFUL))
    pool = sorted(HARMFUL) if seed % 2 else names_in(COURSE.core_steps)
    second = rng.choice([name for name in pool if name[0] != first[0]])
    both = score_of(runner, mistaken(first, second)).total
    assert both <= min(score_of(runner, mistaken(name)).total for name in (first, second)), (first, second)


def test_the_penalty_can_be_turned_off(runner):
    results = runner.check(with_mistake(COURSE, "5.1 a failed tool run again")[1], COURSE.core_steps)
    worth = dict(enumerate(WEIGHTS, start=1))
    assert score(results, worth, Scoring()).total <= 85 < score(results, worth, Scoring(total_cap=100)).total


def test_a_milestone_has_only_the_troubles_of_its_steps(runner):
    early = runner.check({AGENT: stage(3)}, COURSE.core_steps[:3])
    assert score(early, {1: 10, 2: 10, 3: 25}, Scoring()).promises == dict.fromkeys(early[2].promises, True)
    assert [result.promises for result in runner.check({AGENT: KEY}, COURSE.core_steps[:2])] == [[], []]


def test_a_harm_of_an_earlier_milestone_is_shown_and_not_charged_again(runner):
    late = runner.check({AGENT: mistaken("3.6 text taken for the answer")}, COURSE.core_steps[3:])
    found = score(late, dict(enumerate(WEIGHTS[3:], start=4)), Scoring())
    assert (found.promises["service"], found.penalty) == (False, 0)


def test_a_sleep_at_the_top_or_an_earlier_submission_changes_nothing(runner):
    source = mistaken("3.10 timed from the first run", "6.4 each amount judged alone")
    alone = runner.check({AGENT: source}, COURSE.core_steps)
    runner.check({AGENT: KEY}, COURSE.core_steps)
    slow = source + b"\nimport threading; threading.Event().wait(0.01)\n"
    assert runner.check({AGENT: slow}, COURSE.core_steps) == alone
