"""Ranks pairs of submissions, and likeness to the answer key, for a person to judge. It changes no mark.

copydetect hides names and picks fingerprints, by winnowing. We choose what is compared: only what a
student wrote, less what the starter has and what most of the class shares.
"""

import ast
import importlib.util
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from itertools import combinations

from grader.course import Course, Files
from grader.course.definitions import Definition, readable_definitions

GRAM_CHARS, WINDOW = 25, 4
LEAST_SHARED = 20  # fingerprints, or about four lines; short stubs make less than that meaningless
LEAST_LIKENESS = 0.5
COMMONPLACE = 30  # different files with one fingerprint. Past this it is an idiom, and pairing them is slow
SHOWN = 50
NOT_INSTALLED = (
    "Similarity was not measured. To add it: `make extra similarity`, or `pip install copydetect`."
)

Fingerprints = frozenset[int]


@dataclass(frozen=True)
class Match:
    students: list[str]
    likeness: float  # the share of the smaller one's fingerprints that the other has too
    shared: int


@dataclass
class Similarity:
    measured: bool = False
    pairs: list[Match] = field(default_factory=list)
    like_the_key: list[Match] = field(default_factory=list)


def compare(course: Course, work: dict[str, Files], teams: Mapping[str, object]) -> Similarity:
    """Students with the same entry in `teams` handed in together, and are not a match."""
    if importlib.util.find_spec("copydetect") is None:
        return Similarity()
    reader = _Reader(course.starter())
    prints = {student: reader.fingerprints(files) for student, files in work.items()}
    counts = Counter(each for own in prints.values() for each in own)
    common = {each for each, count in counts.items() if count > max(len(work) / 2, 3)}
    alike: dict[Fingerprints, list[str]] = defaultdict(list)
    for student, own in prints.items():
        if len(distinctive := own - common) >= LEAST_SHARED:
            alike[distinctive].append(student)

    pairs = [match for match in _pairs(alike) if len({teams[student] for student in match.students}) > 1]
    key = reader.fingerprints(course.solved()) if course.has_key else frozenset()
    like_the_key = [
        Match([student], len(own & key) / len(own), len(own & key))
        for own, students in alike.items()
        for student in students
    ]
    return Similarity(True, _best(pairs), _best(like_the_key))


def _pairs(alike: dict[Fingerprints, list[str]]) -> list[Match]:
    groups = list(alike.items())
    holders = defaultdict(list)
    for index, (own, _) in enumerate(groups):
        for each in own:
            holders[each].append(index)
    neighbours = {
        pair
        for pair, count in Counter(
            pair for held in holders.values() if len(held) <= COMMONPLACE for pair in combinations(held, 2)
        ).items()
        if count >= LEAST_SHARED // 2
    }
    matches = [Match(students, 1.0, len(own)) for own, students in groups if len(students) > 1]
    for first, second in sorted(neighbours):
        (ours, these), (theirs, those) = groups[first], groups[second]
        shared = len(ours & theirs)
        matches.append(Match(these + those, shared / min(len(ours), len(theirs)), shared))
    return matches


def _best(matches: list[Match]) -> list[Match]:
    notable = [each for each in matches if each.likeness >= LEAST_LIKENESS and each.shared >= LEAST_SHARED]
    return sorted(notable, key=lambda each: (-each.likeness, -each.shared, each.students))[:SHOWN]


class _Reader:
    def __init__(self, starter: Files) -> None:
        self._known: dict[tuple[str, bytes], Fingerprints] = {}
        self._given: Fingerprints = frozenset()
        self._given = self.fingerprints(starter)

    def fingerprints(self, files: Files) -> Fingerprints:
        found: set[int] = set()
        for source in files.values():
            lines = source.splitlines()
            for definition in readable_definitions(source).values():
                text = b"\n".join(lines[definition.first_line - 1 : definition.last_line])
                if (definition.name, text) not in self._known:  # most of a file is the starter's
                    self._known[definition.name, text] = _winnow(_bare_code(definition))
                found |= self._known[definition.name, text]
        return frozenset(found - self._given)


def _bare_code(definition: Definition) -> str:
    """A function or constant in one layout, with no comments or docstring."""
    node = copy(definition.code)
    if isinstance(node, ast.FunctionDef) and definition.docstring:
        node.body = node.body[1:]
    try:
        return ast.unparse(node) if node and not isinstance(node, ast.ClassDef) else ""
    except (RecursionError, ValueError):  # too deep or too long a number to print
        return ""


def _winnow(code: str) -> Fingerprints:
    import numpy
    from copydetect.utils import filter_code, winnow

    text = filter_code(code, "code.py", "python")[0].encode(errors="replace")
    if len(text) < GRAM_CHARS + WINDOW:
        return frozenset()
    # copydetect's own hashes differ from run to run, and so would the ranking.
    hashes = [zlib.crc32(text[start : start + GRAM_CHARS]) for start in range(len(text) - GRAM_CHARS + 1)]
    return frozenset(map(int, winnow(numpy.array(hashes, dtype=numpy.int64), WINDOW)[0]))
