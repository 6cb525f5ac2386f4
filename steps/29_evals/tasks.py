"""Step 29's tasks in the trial: should this agent ship?"""

import random

from grader.api import Observation
from steps.trial.outcomes import Problem, Task

from .agents import Attempts


def tasks(rng: random.Random) -> list[Task]:
    task = Attempts(rng)
    good, broken = task.other_words(), task.wrong_payments()

    def tells_them_apart(seen: Observation) -> Problem | None:
        for agent, faults in zip([*good, *broken], seen.value or [], strict=False):
            if bool(faults) == (agent in good):
                return Problem("wrong_result", f"The scorer {'failed' if faults else 'passed'} {agent}.")
        return None

    def sees_it_is_flaky(seen: Observation) -> Problem | None:
        if isinstance(seen.value, list) and isinstance(chance := seen.value[0], int | float) and chance < 0.3:
            return None
        return Problem("wrong_result", "An agent that fails 1 run in 5 was called reliable over 5 runs.")

    attempts = [(task.case, run) for run in [*good.values(), *broken.values()]]
    flaky = {"function": "pass_hat_k", "each_with": [[[[True] * 8 + [False] * 2], 5]]}
    return [
        Task(
            "false-receipt",
            29,
            "Tell good agents from broken ones",
            "score",
            {"attempts": attempts},
            tells_them_apart,
        ),
        Task("flaky-agent", 29, "See that an agent is not reliable", "call", flaky, sees_it_is_flaky),
    ]
