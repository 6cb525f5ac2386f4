"""What a worker says of one scenario. It is parsed only when a check needs it."""

import hashlib
import json
from dataclasses import replace
from functools import cached_property

from grader.sandbox.observation import Fault, FaultKind, Observation
from grader.worker.values import revive

CRASHED = "Your code crashed or ended the process that ran it."
BYTES_PER_VALUE = 80  # about what Python needs for an empty list or dict, and for a pointer to it

_decode = json.JSONDecoder(object_hook=revive).decode


class Reply:
    def __init__(self, facts: bytes, places: bytes = b"[]") -> None:
        """`places` has the learner's line for each event in `facts`."""
        self._facts, self._places = facts, places

    @classmethod
    def stopped(cls, message: str, kind: FaultKind = "limit") -> "Reply":
        reply = cls(b"")
        reply.observation = Observation(stopped=Fault(message, kind=kind))
        return reply

    def stopped_by(self, limit: str) -> "Reply":
        """What the scenario did before it passed this limit."""
        reply, seen = Reply(b""), self.observation
        where = seen.stopped.where if seen.stopped else None
        reply.observation = replace(seen, stopped=Fault(limit, where))
        return reply

    @cached_property
    def digest(self) -> bytes:
        """The same for two files that behave alike, whichever lines their code is on."""
        return hashlib.sha256(self._facts).digest()

    @cached_property
    def parsed_size(self) -> int:
        """About how much memory `observation` takes."""
        text = self._facts + self._places
        values = len(text) - len(text.translate(None, b",[{"))
        return 5 * len(text) + BYTES_PER_VALUE * values

    @property
    def may_have_raised(self) -> bool:
        return b'"raised":' in self._facts

    @cached_property
    def observation(self) -> Observation:
        try:
            observation = Observation.read(_decode(self._facts.decode()))
            for event, where in zip(observation.events, _decode(self._places.decode()), strict=True):
                event["where"] = where
        except (ValueError, TypeError, OverflowError, RecursionError):
            return Observation(stopped=Fault(CRASHED))
        return observation
