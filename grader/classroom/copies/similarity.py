"""Finds work that is like the answer key or like another student's, step by step. It changes no score.

Each function's answers are sorted into groups, and the answer key is the first to start one. So however many
students pasted it, they are one group, and what they share never looks like the usual way to write the step.
docs/similarity.md gives the method and its measurements.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from grader.classroom.copies.fingerprints import Answer, Fingerprint, Place, Work, WorkReader
from grader.course import Course, Files, Step

LEAST_LIKENESS = 0.75
LONG = 60  # fingerprints, or about ten lines. Honest answers that are shorter often have the same structure
LEAST_UNUSUAL = 15  # of the fingerprints that two long answers share
LEAST_BETWEEN_STUDENTS = 40  # a class has so many pairs that some share a short function and its message
USUAL_SHARE = 0.1  # a fingerprint is usual when more than this share of the different answers has it
NEAREST = 5  # groups that an answer is compared with in full

Fingerprints = frozenset[Fingerprint]


@dataclass(frozen=True)
class Match:
    """Each of `copies` is like `original`. Nothing shows who copied whom: `original` is only the first."""

    original: Work
    copies: list[Work]
    places: dict[Place, int]  # where they are alike, and the step that each place belongs to
    with_key: bool
    page: str = ""

    @property
    def students(self) -> list[str]:
        return [work.owner for work in (self.copies if self.with_key else [self.original, *self.copies])]

    @property
    def steps(self) -> list[int]:
        return sorted(set(self.places.values()))

    def overlap(self, copy: Work) -> tuple[int, float]:
        """How many fingerprints a copy shares, and what part that is of the shorter answers."""
        pairs = [(self.original.answers[p].fingerprints, copy.answers[p].fingerprints) for p in self.places]
        shared = sum(len(ours & theirs) for ours, theirs in pairs)
        return shared, shared / sum(min(map(len, pair)) for pair in pairs) if pairs else 1

    @property
    def shared(self) -> int:
        return min(self.overlap(copy)[0] for copy in self.copies)

    @property
    def likeness(self) -> float:
        return round(min(self.overlap(copy)[1] for copy in self.copies), 2)

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("students", "likeness", "shared", "steps", "page")}


@dataclass(frozen=True)
class Similarity:
    measured: bool = False
    pairs: list[Match] = field(default_factory=list)  # of two students or more
    like_the_key: list[Match] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        matches = {name: [m.to_json() for m in getattr(self, name)] for name in ("pairs", "like_the_key")}
        return {**vars(self), **matches}


def compare(
    course: Course,
    work: Mapping[str, Files],
    teams: Mapping[str, Hashable],
    steps: list[Step],
    earlier: Mapping[str, Files],
) -> Similarity:
    """Students with the same entry in `teams` are not a match. Nor are two files of `earlier` terms."""
    reader = WorkReader(course, steps)
    key = reader.read("", course.solved() if course.has_key else {})
    old = [reader.read(*each) for each in sorted(earlier.items())]
    new = [reader.read(*each) for each in sorted(work.items())]

    like_the_key = {each: _steps_word_for_word(key, each, reader.step_of) for each in new}
    alike: dict[tuple[Work, ...], set[Place]] = defaultdict(set)
    for place in reader.step_of:
        for group in _suspicious_groups([key, *old, *new], place):
            if group[0] is key:
                for each in like_the_key.keys() & group:
                    like_the_key[each].add(place)
            else:
                alike[tuple(group)].add(place)
    for group in _identical(key, [*old, *new]):
        alike[tuple(group)].update(group[0].answers)

    def match(works: Iterable[Work], places: set[Place]) -> Match:
        first, *rest = works
        return Match(first, rest, {p: n for p, n in reader.step_of.items() if p in places}, first is key)

    team_of = {each: teams.get(each.owner, each) for each in new} | dict.fromkeys(old, "earlier terms")
    groups = [match(group, places) for group, places in alike.items() if len({team_of[w] for w in group}) > 1]
    with_key = [match([key, each], places) for each, places in like_the_key.items() if places]
    return Similarity(
        measured=True,
        pairs=_ranked([m for m in groups if m.shared >= LEAST_BETWEEN_STUDENTS or not m.places], "group"),
        like_the_key=_ranked(with_key, "key"),
        not_compared=[each.owner for each in new if each.unread],
    )


def _steps_word_for_word(key: Work, work: Work, step_of: dict[Place, int]) -> set[Place]:
    """This finds a pasted step that is too short to be told by its structure or its messages."""
    differing = {step_of[place] for place, answer in key.answers.items() if work.answers.get(place) != answer}
    return {place for place in key.answers if step_of[place] not in differing}


def _identical(key: Work, works: list[Work]) -> Iterator[list[Work]]:
    """Identical files count even when they are like the key, since the same change to it is no accident."""
    groups = defaultdict(list)
    for work in works:
        size = sum(len(answer.fingerprints) for answer in work.answers.values())
        if work.unread or (size >= LONG and not work.answers.items() <= key.answers.items()):
            groups[frozenset(work.answers.items()), work.unread].append(work)
    return (group for group in groups.values() if len(group) > 1)


def _suspicious_groups(works: list[Work], place: Place) -> Iterator[list[Work]]:
    """Each group is in the order of `works`."""
    owners: dict[Answer, list[int]] = defaultdict(list)
    for index, work in enumerate(works):
        if place in work.answers:
            owners[work.answers[place]].append(index)
    different = _groups(owners, lambda a, b: len(a & b) >= LEAST_LIKENESS * max(len(a), len(b)))
    counts = Counter(chain.from_iterable(group[0].fingerprints for group in different))
    usual = {each for each, count in counts.items() if count > max(USUAL_SHARE * len(different), 2)}

    def is_copy(ours: Fingerprints, theirs: Fingerprints) -> bool:
        shared = ours & theirs
        unusual = shared - usual
        has_message = any(isinstance(each, str) for each in unusual)
        is_long = len(shared) >= LONG and len(unusual) >= LEAST_UNUSUAL
        return len(shared) >= LEAST_LIKENESS * min(len(ours), len(theirs)) and (has_message or is_long)

    for group in _groups(owners, is_copy):
        first = group[0].fingerprints
        members = sorted(index for answer in group for index in owners[answer])
        # A long answer that is repeated word for word counts even if each of its parts is usual.
        if len(members) > 1 and (len(first) >= LONG or is_copy(first, first)):
            yield [works[index] for index in members]


def _groups(
    answers: Iterable[Answer], are_alike: Callable[[Fingerprints, Fingerprints], bool]
) -> list[list[Answer]]:
    """Each answer joins the nearest group whose first answer it is like, or else starts a new one."""
    groups: list[list[Answer]] = []
    groups_with: dict[Fingerprint, list[int]] = defaultdict(list)
    for answer in answers:
        own = answer.fingerprints
        shared = Counter(chain.from_iterable(groups_with.get(each, ()) for each in own))
        for index in heapq.nlargest(NEAREST, sorted(shared), key=shared.__getitem__):
            if are_alike(own, groups[index][0].fingerprints):
                groups[index].append(answer)
                break
        else:
            for each in own:
                groups_with[each].append(len(groups))
            groups.append([answer])
    return groups


def _ranked(matches: list[Match], stem: str) -> list[Match]:
    ordered = sorted(matches, key=lambda match: (-match.shared, match.students))
    return [replace(match, page=f"similarity/{stem}-{n}.html") for n, match in enumerate(ordered, 1)]
