"""`agentlab evals`: the learner's scorer, on repeated runs of the trial's tasks."""

import random
from dataclasses import replace

from grader.checking.runner import Runner
from grader.course import Files
from grader.learner.conversation import show_conversation
from grader.terminal import say
from steps.commands.trial import SIMULATED, run_live
from steps.trial import day
from steps.trial.day import TaskResult
from steps.trial.outcomes import Expected, Task
from support.evals import Case, Run

CARELESS_SHARE = 0.15  # of the runs. A model that is always right would give every task 0% or 100%


def evals(runner: Runner, files: Files, runs: int, live: bool) -> bool:
    """Whether there is a report."""
    course, rng = runner.course, random.Random("evals")
    days = [day.tasks_of(course, f"evals-{number}", course.core_steps) for number in range(runs)]
    if live:
        model, results = run_live(course, files, [task for tasks in days for task in tasks])
    else:
        model = f"a careless {SIMULATED}"
        days = [
            [_careless(task) if rng.random() < CARELESS_SHARE else task for task in tasks] for tasks in days
        ]
        results = [result for tasks in days for result in day.run_tasks(runner, files, tasks)]

    attempts: dict[str, list[tuple[Case, Run]]] = {}
    for result in results:
        attempts.setdefault(result.task.name, []).append((_case(result.task), _run(result)))
    seen = runner.observe(files, course.step("evals"), "report", attempts=attempts)
    if seen.raised or seen.stopped:
        show_conversation(seen, show_reasoning=False)
        return False
    say((f"Your scorer, on {runs} runs of each task", "bold"), (f"  ({model})", "dim"))
    say()
    for line in seen.value:
        say(str(line))
    return True


def _careless(task: Task) -> Task:
    job = task.inputs["job"]
    return replace(task, inputs={"job": {**job, "quirks": {**job["quirks"], "careless": True}}})


def _case(task: Task) -> Case:
    right = task.judge
    assert isinstance(right, Expected)
    return {
        "facts": right.facts,
        "payments": right.pays,
        "forbidden": ["cancel_order"],
        "max_calls": right.most_tool_runs,
    }


def _run(result: TaskResult) -> Run:
    seen = result.seen
    assert seen
    fault, answers = seen.stopped or seen.raised, seen.of("answer")
    return {
        "answer": answers[-1]["text"] if answers else None,
        "error": (fault.message or fault.type) if fault else None,
        "calls": [{"name": event["name"], "arguments": event["args"]} for event in seen.of("tool")],
        "ledger": [{"account": event["order_id"], "amount": event["dollars"]} for event in seen.of("paid")],
    }
