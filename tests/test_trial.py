"""The trial: it follows what the agent really does, and improves with each step."""

import json
import re

import pytest

from fake_client import FakeChatServer, fake_client
from grader.api import Observation
from steps.trial import day
from steps.trial.outcomes import Expected, Problem
from support.simulated_model import EXAMPLE_QUESTIONS, SimulatedModel
from tests.helpers import AGENT, COURSE, KEY, STYLES, agentlab, edited, in_step, solution, stage, unwrapped
from tests.loopback import serving
from tests.mistakes import with_mistake

TASKS = day.tasks_of(COURSE, "public", COURSE.core_steps)


def problems(runner, source, tasks=TASKS):
    return {
        each.task.name: each.problem for each in day.run_tasks(runner, {AGENT: source}, tasks) if each.problem
    }


@pytest.mark.parametrize("solved", range(2, 8))
def test_each_step_does_its_own_tasks_and_no_later_ones(runner, solved):
    later = [task.name for task in TASKS if task.step > solved]
    assert list(problems(runner, stage(solved))) == later
    assert solved == 2 or any(task.step == solved for task in TASKS)


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_every_style_does_every_task_under_50_seeds(runner, style):
    for seed in range(50):
        assert (
            problems(runner, solution(style)[AGENT], day.tasks_of(COURSE, str(seed), COURSE.core_steps)) == {}
        )


def test_a_dispatch_that_returns_null_fails_most_tasks(runner):
    source = edited(KEY, "    if name not in registry:", '    return "null"\n    if name not in registry:')
    results = day.run_tasks(runner, {AGENT: source}, TASKS)
    failed = [each for each in day.with_causes(runner, {AGENT: source}, results) if each.problem]
    assert len(failed) > len(TASKS) / 2
    assert {each.fix_in for each in failed} == {2}


@pytest.mark.parametrize(
    ("mistake", "task", "harm"),
    [
        ("5.1 the policy bypassed", "big-refund", "money"),
        ("5.1 a failed tool run again", "slow-payment", "money"),
        ("6.5 only refund guarded", "new-tool", "side_effect"),
        ("4.1 equality for tokens", "token-bill", "runaway"),
        ("1.3 None not handled", "status", "crash"),
        ("3.5 the reply rebuilt by hand", "reasoning", "refused_request"),
        ("5.7 retry-after ignored", "rate-limit", "lost_run"),
        ("5.4 the message dropped", "tool-error", "lost_run"),
    ],
)
def test_a_mistake_does_its_own_kind_of_harm(runner, mistake, task, harm):
    only = [each for each in TASKS if each.name == task]
    assert problems(runner, with_mistake(COURSE, mistake)[1][AGENT], only)[task].harm == harm


def test_the_right_amount_on_the_wrong_order_is_wrongly_paid():
    seen = Observation(events=[{"kind": "paid", "text": "", "order_id": "NW-2", "dollars": 30}])
    assert Expected(pays={"NW-2": 30})(seen) is None
    assert Expected(pays={"NW-1": 30})(seen) == Problem("money", "Paid $30 on the wrong order.", 30)


def test_the_model_answers_with_what_it_was_told():
    def answer(weight):
        client, messages = (
            fake_client(SimulatedModel()),
            [{"role": "user", "content": "How heavy is NW-1007?"}],
        )
        asks = client.chat.completions.create(model="m", messages=messages).choices[0].message
        result = {
            "role": "tool",
            "tool_call_id": asks.tool_calls[0].id,
            "content": json.dumps({"weight_kg": weight}),
        }
        return (
            client.chat.completions.create(model="m", messages=[*messages, asks, result])
            .choices[0]
            .message.content
        )

    assert [answer(12), answer(99)] == ["Order NW-1007 weighs 12 kg.", "Order NW-1007 weighs 99 kg."]


@pytest.mark.parametrize("question", EXAMPLE_QUESTIONS)
def test_the_model_has_a_plan_for_each_example(question):
    turn = SimulatedModel()({"messages": [{"role": "user", "content": question}]})
    assert turn["body"]["choices"][0]["message"]["tool_calls"]


@pytest.mark.slow
def test_the_screen_names_the_harm_the_step_and_a_command_that_shows_it(lab):
    assert "Next is step 1," in agentlab("trial", cwd=lab, status=1)
    (lab / AGENT).write_bytes(stage(5))
    said = unwrapped(agentlab("trial", cwd=lab, status=1))
    assert "Next is step 6," in said
    assert "simulated model" in said and "18 of 23 tasks done" in said and "Part two" not in said
    assert re.search(r"Paid \$\d+ under a \$100 limit.*? Step 6 fixes it. See it: \S+ trial big-refund", said)
    assert "paid $" in unwrapped(agentlab("trial", "big-refund", cwd=lab, status=1))
    assert "Its tasks are: status," in agentlab("trial", "nonesuch", cwd=lab, status=2)
    (lab / AGENT).write_bytes(KEY)
    said = agentlab("trial", cwd=lab)
    assert "23 of 23 tasks done" in said and "$0 wrongly paid" in said and "lesson 21" in said
    assert len(said.splitlines()) < 24 and not list(lab.glob("*.jsonl"))


@pytest.mark.slow
def test_json_is_seeded_and_only_part_one_decides_the_status(lab):
    (lab / AGENT).write_bytes(in_step(3, "print('noise')"))
    first, again, other = (json.loads(agentlab("trial", "--json", "--seed", seed, cwd=lab)) for seed in "aab")
    assert first == again and first["tasks"] != other["tasks"] and first["format_version"] == 1
    assert {(task["part"], task["passed"]) for task in first["tasks"]} == {(1, True), (2, False)}


@pytest.mark.slow
def test_a_live_trial_says_its_cost_first_and_keeps_to_it(solved_lab):
    assert "No endpoint is set" in agentlab("trial", "--live", cwd=solved_lab, status=2)
    server = FakeChatServer(SimulatedModel())
    with serving(server) as url:
        said = agentlab("trial", "--live", cwd=solved_lab, env={"AGENT_BASE_URL": url, "AGENT_MODEL": "mine"})
    assert said.splitlines()[0].endswith("at most 270 requests.") and "9 of 9 tasks done" in said
    assert 0 < len(server.requests) <= 270 and {request["model"] for request in server.requests} == {"mine"}
    assert "simulated" not in said and not list(solved_lab.glob("*.jsonl"))
    with serving(FakeChatServer(lambda _: {"status": 401, "body": {}})) as url:
        assert "refused the key" in agentlab(
            "trial", "--live", cwd=solved_lab, status=2, env={"AGENT_BASE_URL": url}
        )


@pytest.mark.slow
def test_evals_print_rates_that_follow_the_learners_scorer(lab):
    (lab / AGENT).write_bytes(KEY)
    assert "all tasks 69/69 100% 100% to 100%" in unwrapped(agentlab("evals", "--runs", 3, cwd=lab))
    said = unwrapped(agentlab("evals", "--runs", 3, "--solution", cwd=lab))
    assert "69/69" not in said and "the answer does not state" in said and "pass^3" in said
    with serving(FakeChatServer(SimulatedModel())) as url:
        said = agentlab("evals", "--runs", 1, "--live", "--solution", cwd=lab, env={"AGENT_BASE_URL": url})
    assert "all tasks 9/9 100% 70% to 100%" in unwrapped(said)
