"""Step 26's tasks in the trial."""

import random

import tools
from grader.api import Observation
from steps.trial.outcomes import Expected, Problem, Task


def tasks(rng: random.Random) -> list[Task]:
    orders = rng.sample(sorted(tools.ORDERS), 4)

    def asks_at_once(seen: Observation) -> Problem | None:
        if [event["kind"] for event in seen.of("start", "end")][: len(orders)] != ["start"] * len(orders):
            return Problem("wrong_result", "Asked the slow carrier about one parcel at a time.")
        return Expected([*orders])(seen)

    def gives_up(seen: Observation) -> Problem | None:
        return Problem("runaway", "Waited for as long as a tool hung.") if seen.of("end") else None

    call = {"id": "call_1", "name": "track_parcel", "arguments": f'{{"order_id": "{orders[0]}"}}'}
    hung = {
        "scripts": [{"call": call, "content": '"too late"', "hangs": True}],
        "read_only": ["track_parcel"],
        "max_calls": 20,
        "timeout": 0.1,
    }
    return [
        Task(
            "four-parcels",
            26,
            "Track four parcels at once",
            "track_parcels",
            {"orders": orders},
            asks_at_once,
        ),
        Task("hung-carrier", 26, "Give up on a tool that never answers", "run_batch", hung, gives_up),
    ]
