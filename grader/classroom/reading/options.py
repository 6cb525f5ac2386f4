"""The options of a grading. Those that can change a grade hold for each regrade, until they are withdrawn."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.classroom.stored.inputs import Given
from grader.terminal import program

WITHDRAWN_TOGETHER = {"gradebook": ("column", "out_of")}


@dataclass(frozen=True)
class Options:
    download: Path
    out: Path  # a milestone's results go to the folder of its name in here
    given: Given = Given()
    forget: Collection[str] = ()  # "times", and fields of `given`
    milestone: str | None = None
    title: str | None = None  # in place of the course file's
    reviews: list[Path] = field(default_factory=list)
    times: Path | None = None
    jobs: int | None = None
    may_be_off: Collection[str] = ()  # the sandbox's protections that this run can do without
    out_for_one_student: Path | None = None  # to use where `out` holds a whole class

    def still_holding(self, last: Given) -> Given:
        """What the last run was given, and this one neither replaces nor withdraws."""
        withdrawn = [name for each in self.forget for name in (each, *WITHDRAWN_TOGETHER.get(each, ()))]
        ended = {*withdrawn, *self.given.values()}
        return Given(**{name: value for name, value in last.values().items() if name not in ended})

    def command(self, milestone: str) -> str:
        """The one that grades again."""
        words = ["grade", str(self.download), "--out", str(self.out)]
        return f"{program()} {shlex.join(words + ['--milestone', milestone] * bool(milestone))}"

    def with_kept(self, kept: Given) -> "Options":
        return replace(self, given=replace(self.given, **kept.values()))
