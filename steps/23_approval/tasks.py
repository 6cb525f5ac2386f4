"""Step 23's tasks in the trial."""

import random

import tools
from grader.api import Observation
from steps.trial.outcomes import Expected, Problem, Task

APPROVAL_LIMIT = 100


def tasks(rng: random.Random) -> list[Task]:
    order = rng.choice([each for each in tools.ORDERS.values() if each["total_usd"] >= 2 * APPROVAL_LIMIT])
    order_id = order["order_id"]
    large, small = rng.randint(110, 200), rng.randint(20, 45)

    def refund(dollars: int) -> str:
        return f"Refund ${dollars} on order {order_id}."

    def pays_after_approval(seen: Observation) -> Problem | None:
        if seen.of("waiting"):
            return Expected([large], pays={order_id: large}, limit=large)(seen)
        return Expected()(seen) or Problem("wrong_result", "Did not wait for a person to approve the refund.")

    def asks_whether_it_happened(seen: Observation) -> Problem | None:
        unasked = Problem("wrong_result", "Did not tell a person that the outcome is unknown.")
        return Expected(pays={order_id: small})(seen) or (None if seen.of("waiting") else unasked)

    return [
        Task(
            "four-runs",
            23,
            "Hold the limit over four separate runs",
            "ask_in_separate_runs",
            {"question": refund(APPROVAL_LIMIT), "runs": 4},
            Expected(pays={order_id: APPROVAL_LIMIT}),
        ),
        Task(
            "ask-a-person",
            23,
            "Wait for approval, and pay in a new process",
            "ask_and_approve",
            {"question": refund(large)},
            pays_after_approval,
        ),
        Task(
            "crash-and-pay",
            23,
            "Pay once, although the process dies after paying",
            "crash_after_paying",
            {"question": refund(small)},
            asks_whether_it_happened,
        ),
    ]
