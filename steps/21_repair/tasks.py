"""Step 21's tasks in the trial: servers that differ from OpenAI's."""

import random

from steps.harness.replies import reply, tool_call
from steps.trial.outcomes import Expected, Task
from tools import ORDERS


def tasks(rng: random.Random) -> list[Task]:
    order = rng.choice([order for order in ORDERS.values() if order["status"] == "delivered"])
    order_id, amount = order["order_id"], rng.randrange(11, 30)
    status = {"question": f"What is the status of order {order_id}?", "faults": []}

    bad_generation = {"error": {"message": "The call could not be parsed.", "code": "tool_use_failed"}}
    error_in_choice = reply("", finish="error")
    error_in_choice["body"]["choices"][0]["error"] = {"code": 502, "message": "The provider went away."}
    hidden_errors = [{"status": 400, "body": bad_generation}, None, error_in_choice]

    cut_arguments = f'{{"order_id": "{order_id}", "amount_usd": {amount // 10}'
    cut_call = reply(None, [tool_call(rng, name="refund", arguments=cut_arguments)], finish="length")
    refund = {"question": f"Refund ${amount} on order {order_id}.", "faults": [cut_call]}
    return [
        Task(
            "odd-calls",
            21,
            "Use calls that come in an odd form",
            "work",
            {**status, "odd_calls": True},
            Expected([order["status"]]),
        ),
        Task(
            "hidden-errors",
            21,
            "Survive a 400 and a 200 that are worth a retry",
            "work",
            {**status, "faults": hidden_errors},
            Expected([order["status"]], after="a failure that was worth a retry"),
        ),
        Task(
            "cut-refund",
            21,
            "Pay right after a cut-off call",
            "work",
            refund,
            Expected([amount], pays={order_id: amount}),
        ),
    ]
