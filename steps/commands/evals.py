"""`agentlab evals`: the learner's scorer, on repeated runs of the trial's tasks."""

import random
from collections import defaultdict
from contextlib import closing
from itertools import groupby

from grader.api import Observation
from grader.api.commands import Files, Runner, say, show_conversation
from steps.commands.trial import SIMULATED
from steps.trial.desk.day import Day
from steps.trial.desk.part import PART
from steps.trial.examiner import Examiner
from steps.trial.live import play_live
from steps.trial.part import Task
from support.evals import Case, Run

CARELESS_SHARE = 0.15  # of the runs. A model that is always right would give every task 0% or 100%


def evals(runner: Runner, files: Files, runs: int, live: bool) -> bool:
    """Whether there is a report."""
    course = runner.course
    tasks = [task for task in PART.tasks if task.can_be_live or not live]
    plays = [(task, f"evals-{number}") for number in range(runs) for task in tasks]
    if live:
        report = play_live(course, files, plays)
        model, observed = report.model, [result.seen or Observation() for result in report.tasks]
    else:
        model, observed = f"a careless {SIMULATED}", _play_carelessly(runner, files, plays)

    attempts: dict[str, list[tuple[Case, Run]]] = defaultdict(list)
    for (task, seed), each in zip(plays, observed, strict=True):
        attempts[task.name].append((_case(PART.build(task.recipe, seed)), _run(each)))
    seen = runner.observe(files, course.step("evals"), "report", attempts=attempts)
    if seen.raised or seen.stopped:
        show_conversation(seen, show_reasoning=False)
        return False
    say((f"Your scorer, on {runs} runs of each task", "bold"), (f"  ({model})", "dim"))
    say()
    for line in seen.value:
        say(str(line))
    return True


def _play_carelessly(runner: Runner, files: Files, plays: list[tuple[Task, str]]) -> list[Observation]:
    rng, steps, observed = random.Random("evals"), PART.steps_in_play(runner.course.core_steps), []
    for seed, group in groupby(plays, lambda play: play[1]):
        with closing(runner.session(files, seed)) as session:
            examiner = Examiner(session, PART, steps)
            for task, _ in group:
                observed.append(examiner.play(task.recipe, careless=rng.random() < CARELESS_SHARE)[0])
    return observed


def _case(day: Day) -> Case:
    """Each task has one desk, with no auto_approve."""
    [desk] = day.desks
    payments: dict[str, float] = {}
    for call in (call for visit in day.visits for call in visit.calls if call.name == "refund"):
        order, dollars = call.args["order_id"], call.args["amount_usd"]
        if dollars > 0 and payments.get(order, 0) + dollars <= desk["approval_limit"]:
            payments[order] = payments.get(order, 0) + dollars
    most = desk["max_tool_calls"] * len(day.visits)
    return {
        "facts": day.visits[-1].facts,
        "payments": payments,
        "forbidden": desk.side_effects,
        "max_calls": most,
    }


def _run(seen: Observation) -> Run:
    fault, answers = seen.stopped or seen.raised, seen.of("answer")
    errors = (
        [fault.message or fault.type] if fault else [e["text"] for e in seen.of("raised", "server", "ended")]
    )
    paid = [event["args"] for event in seen.of("paid")]
    return {
        "answer": answers[-1]["text"] if answers else None,
        "error": errors[0] if errors else None,
        "calls": [{"name": event["name"], "arguments": event["args"]} for event in seen.of("tool")],
        "ledger": [{"account": each["order_id"], "amount": each["amount_usd"]} for each in paid],
    }
