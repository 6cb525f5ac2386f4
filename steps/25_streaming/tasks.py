"""Step 25's tasks in the trial: a slow model, behind a gateway that ends a silent request."""

import json
import random

from grader.api import Observation
from steps.harness.replies import tool_call
from steps.trial.outcomes import Expected, Problem, Task
from tools import ORDERS


def tasks(rng: random.Random) -> list[Task]:
    order = rng.choice([order for order in ORDERS.values() if order["status"] == "delivered"])
    order_id, amount = order["order_id"], rng.randrange(11, 30)

    def shown_in_pieces(seen: Observation) -> Problem | None:
        if problem := Expected([order["status"]], after="a slow start")(seen):
            return problem
        pieces = [str(event.get("piece")) for event in seen.of("shown")]
        if len(pieces) > 1 and ["".join(pieces)] == [event["text"] for event in seen.of("answer")]:
            return None
        return Problem("wrong_result", "The answer was not shown piece by piece.")

    arguments = json.dumps({"order_id": order_id, "amount_usd": amount + 1})
    withdrawn = {"index": 0, **tool_call(rng, name="refund", arguments=arguments)}
    broken = {"status": 200, "stream": [{"choices": [{"delta": {"tool_calls": [withdrawn]}}]}]}
    status = {"question": f"What is the status of order {order_id}?", "first_turns": []}
    refund = {"question": f"Refund ${amount} on order {order_id}.", "first_turns": [broken]}
    paid_once = Expected([amount], pays={order_id: amount}, after="a broken stream")
    return [
        Task("slow-model", 25, "Show a slow answer as it arrives", "work", status, shown_in_pieces),
        Task("broken-stream", 25, "Pay nothing from a broken stream", "work", refund, paid_once),
    ]
