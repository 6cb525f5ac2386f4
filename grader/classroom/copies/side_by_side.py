"""Lays out a match for the instructor: the code of two people, with the lines that they share marked."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from grader.classroom.copies.fingerprints import Answer, Place, Work
from grader.classroom.copies.similarity import Match
from grader.course.source_files import source_lines


class CodeLine(NamedTuple):
    number: int
    text: str
    marked: bool

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip(" "))


@dataclass(frozen=True)
class Excerpt:
    step: int
    file: str
    name: str
    left: list[CodeLine]
    right: list[CodeLine]
    word_for_word: bool


@dataclass(frozen=True)
class Comparison:
    owners: list[str]  # of the right side. Their answers are the same, word for word
    likeness: float
    excerpts: list[Excerpt]


def comparisons(match: Match) -> list[Comparison]:
    same: dict[tuple[Answer, ...], list[Work]] = defaultdict(list)
    for copy in match.copies:
        same[tuple(copy.answers[place] for place in match.places)].append(copy)
    return [
        Comparison(
            [work.owner for work in works],
            match.overlap(works[0])[1],
            [_excerpt(match.original, works[0], place, step) for place, step in match.places.items()],
        )
        for works in same.values()
    ]


def _excerpt(left: Work, right: Work, place: Place, step: int) -> Excerpt:
    word_for_word = left.answers[place] == right.answers[place]
    return Excerpt(step, *place, _lines(left, right, place), _lines(right, left, place), word_for_word)


def _lines(work: Work, other: Work, place: Place) -> list[CodeLine]:
    answer, texts = work.answers[place], source_lines(work.files[place[0]])
    shared = answer.lines_shared_with(other.answers[place])
    numbers = dict.fromkeys(number for span in answer.spans for number in span)
    return [CodeLine(number, texts[number - 1], number in shared) for number in numbers]
