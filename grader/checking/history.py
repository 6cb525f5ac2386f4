"""What earlier submissions showed, so that a class's scenarios are built once and not for each student.

A check depends only on the seed and on the replies that it gets. So once it has passed, we know which
scenarios it asks for, and that the same replies pass again. Every submission still runs every scenario.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.checking.session import Scenario, Session

DIGESTS_PER_CHECK = 500


@dataclass
class Passes:
    scenarios: list[Scenario]
    digests: set[bytes] = field(default_factory=set)  # of a pass's first reply, its first two, and so on


class History:
    def __init__(self, seed: str) -> None:
        self.seed = seed
        self._passes: dict[tuple[int, tuple[int, ...], str], Passes] = {}

    def scenarios_of(self, check_ids: list[str], session: Session) -> list[Scenario]:
        """In the order that these checks ask for them, or none until each of the checks has passed once."""
        known = [self._passes.get(_key(check_id, session)) for check_id in check_ids]
        ordered = (scenario for passes in filter(None, known) for scenario in passes.scenarios)
        return list(dict.fromkeys(ordered)) if all(known) else []

    def is_known_to_pass(self, check_id: str, session: Session) -> bool:
        passes = self._passes.get(_key(check_id, session))
        return passes is not None and all(each in passes.digests for each in _digests(passes, session))

    def add_pass(self, check_id: str, session: Session) -> None:
        passes = self._passes.setdefault(_key(check_id, session), Passes(session.asked))
        if passes.scenarios == session.asked and len(passes.digests) < DIGESTS_PER_CHECK:
            passes.digests.update(_digests(passes, session))


def _key(check_id: str, session: Session) -> tuple[int, tuple[int, ...], str]:
    assert session.step
    return session.step.number, session.doubles, check_id


def _digests(passes: Passes, session: Session) -> Iterator[bytes]:
    so_far = hashlib.sha256()
    for scenario in passes.scenarios:
        so_far.update(session.reply_to(scenario).digest)
        yield so_far.digest()
