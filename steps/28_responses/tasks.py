"""Step 28's tasks in the trial: a reasoning model that takes tools only on the Responses API."""

import random

from steps.trial.outcomes import Expected, Task
from tools import ORDERS


def tasks(rng: random.Random) -> list[Task]:
    orders = rng.sample(list(ORDERS.values()), 3)
    first, second, third = (order["order_id"] for order in orders)
    batch = {"questions": [f"What is the total of orders {first}, {second} and {third}?"], "stream": False}
    total = Expected([sum(order["total_usd"] for order in orders)])
    follow_up = {
        "questions": [f"What is the status of order {first}?", f"Where is order {first} now?"],
        "stream": True,
    }
    status = Expected([orders[0]["status"]])
    return [
        Task("responses-api", 28, "Run a batch and a chain on the Responses API", "work", batch, total),
        Task(
            "saved-thoughts", 28, "Continue a streamed session with its reasoning", "work", follow_up, status
        ),
    ]
