"""The simulated model that a learner can talk to with no key."""

import json

import pytest

from fake_client import fake_client
from support.simulated_model import EXAMPLE_QUESTIONS, SimulatedModel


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
