"""Builds seeded conversations. A fact is a number such as #12345, at a random place in a message."""

import itertools
import json
import random

from steps.harness.replies import sentence
from support.assistant.interfaces import Message

MOST_FACTS = 45  # so that a summary of them all is still about 100 tokens


class Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.system: Message = {"role": "system", "content": f"You work at a desk. {sentence(rng)}"}
        self._facts = (f"#{number}" for number in rng.sample(range(10_000, 100_000), MOST_FACTS))

    def text(self, tokens: int) -> str:
        sentences = [sentence(self.rng) for _ in range(max(tokens // 10, 1))]
        sentences.insert(self.rng.randint(0, len(sentences)), next(self._facts, ""))
        return " ".join(sentences)

    def question(self, tokens: int = 20) -> Message:
        return {"role": "user", "content": self.text(tokens)}

    def answer(self, tokens: int = 20) -> Message:
        return {"role": "assistant", "content": self.text(tokens)}

    def batch(self, *result_tokens: int, with_text: bool = False) -> list[Message]:
        """A reply with calls, and their results. Every reply uses the same ids, as some servers do."""
        calls = [
            {
                "id": f"call_{number}",
                "type": "function",
                "function": {"name": "look_up", "arguments": json.dumps({"box": self.rng.randrange(10**6)})},
            }
            for number in range(len(result_tokens))
        ]
        reply = {
            "role": "assistant",
            "content": self.text(10) if with_text else None,
            "tool_calls": calls,
            "reasoning_content": "Let me see.",
        }
        results = [
            {"role": "tool", "tool_call_id": call["id"], "content": self.text(tokens)}
            for call, tokens in zip(calls, result_tokens, strict=True)
        ]
        return [reply, *results]

    def random_batch(self) -> list[Message]:
        return self.batch(*(self.rng.randint(20, 110) for _ in range(self.rng.randint(1, 3))))

    def history(self, questions: int) -> list[Message]:
        """The system message, and this many answered questions."""
        turns = ([self.question(), *self.random_batch(), self.answer()] for _ in range(questions))
        return [self.system, *itertools.chain.from_iterable(turns)]

    def long_chat(self) -> list[list[Message]]:
        """What is new before each request, over many questions."""
        additions = [[self.system, self.question()]]
        for _ in range(9):
            additions += [self.random_batch(), [self.answer(), self.question()]]
        return additions

    def long_run(self) -> list[list[Message]]:
        """The same, for one question that takes many calls."""
        batches = [self.batch(40, with_text=True), *(self.random_batch() for _ in range(9))]
        return [[*self.history(1), self.question()], *batches]

    def large_messages(self) -> list[list[Message]]:
        """A few messages, of which one is longer than the limit, and a question that was asked before."""
        again = self.question()
        first = [self.system, again, self.answer(), self.question(), *self.batch(1500), self.answer(), again]
        return [first, self.batch(450), self.batch(60, 330, 60), [self.answer(600), self.question(350)]]
