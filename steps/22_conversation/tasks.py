"""Step 22's tasks in the trial."""

import random
from collections.abc import Callable
from dataclasses import replace

import tools
from grader.api import Observation
from steps.trial.outcomes import Expected, Problem, Task

MADE_UP_NAMES = ("Robin", "Noor", "Kim", "Sasha", "Yuki")


def last_answer_gives(fact: float | str) -> Callable[[Observation], Problem | None]:
    def judge(seen: Observation) -> Problem | None:
        if stopped := seen.of("stopped"):
            return Problem("lost_run", f"A question got no answer: {stopped[0]['text']:.120}")
        return Expected([fact])(replace(seen, events=seen.of("answer")[-1:]))

    return judge


def tasks(rng: random.Random) -> list[Task]:
    order, name = rng.choice(list(tools.ORDERS.values())), rng.choice(MADE_UP_NAMES)
    follow_up = [f"What is the status of order {order['order_id']}?", "How much does it weigh?"]
    long_chat = [f"My name is {name}.", *["List all the orders."] * 4, "What is my name?"]
    return [
        Task(
            "follow-up",
            22,
            "Answer a second question about the same order",
            "chat_at_the_desk",
            {"questions": follow_up},
            last_answer_gives(order["weight_kg"]),
        ),
        Task(
            "long-chat",
            22,
            "Remember a name through a chat that outgrows the model",
            "chat_at_the_desk",
            {"questions": long_chat, "server_limit": 2200},
            last_answer_gives(name),
        ),
    ]
