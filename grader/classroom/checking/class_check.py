"""Checks a class's files: each different submission once, and only if the cache does not have it."""

import contextlib
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from grader.checking.outcomes import StepResult
from grader.classroom.checking.cache import Cache
from grader.classroom.checking.jobs import Jobs, JobSettings, check_files
from grader.classroom.checking.versions import installed_versions
from grader.course import Course, Files, Step
from grader.course.requirements import missing_requirement
from grader.errors import GraderError, InputError
from grader.terminal import error_console
from grader.worker.confinement import PROTECTIONS

MAX_DEFAULT_JOBS = 4  # each takes about 150 MB
NO_SANDBOX = (
    "Nothing was run. Grade on Linux 5.13 or newer with libseccomp, or on Gradescope. If you trust these "
    "files, or this machine has nothing to lose, use --allow-no-sandbox."
)
# What each word of AGENTLAB_DISABLE turns off.
MECHANISMS = {
    "landlock": ("reading", "writing"),
    "seccomp": ("network", "processes", "signals"),
    "rlimits": ("limits",),
}

Found = list[StepResult] | GraderError


@dataclass
class ClassCheck:
    course: Course
    steps: list[Step]
    seed: str
    cache_folder: Path
    hidden: list[Path]  # what no submission may read
    jobs: int | None = None
    may_be_off: Collection[str] = ()  # protections

    # What `run` finds out, beside the results:
    versions: dict[str, str] = field(default_factory=dict)
    protections: dict[str, bool] = field(default_factory=lambda: dict.fromkeys(PROTECTIONS, False))
    notices: list[str] = field(default_factory=list)
    reused: int = 0

    def run(self, work: dict[str, Files]) -> dict[str, Found]:
        """Each student's results, or the grader's own fault."""
        self.versions = installed_versions(self.steps)
        try:
            return self._run(work)
        except GraderError as error:
            self.notices.append(f"Nobody was graded, because of a fault of the grader's. {error}")
            return dict.fromkeys(work, error)

    def _run(self, work: dict[str, Files]) -> dict[str, Found]:
        if advice := next(filter(None, map(missing_requirement, self.steps)), None):
            raise GraderError(advice)
        numbers = [step.number for step in self.steps]
        settings = JobSettings(self.course.root, numbers, self.seed, self.hidden, check_files)
        with contextlib.closing(Jobs(settings, job_count(self.jobs, len(work)))) as jobs:
            self._note_protections(jobs.protections())
            if self.course.has_key:
                _check_the_key(jobs, self.course)
            conditions = [self.course.version(), settings.steps, self.seed, self.versions, self.protections]
            cache = Cache(self.cache_folder, conditions)
            keys = {student: cache.key(files) for student, files in work.items()}
            distinct = {keys[student]: files for student, files in work.items()}
            found: dict[str, Found] = {key: kept for key in distinct if (kept := cache.get(key))}
            self.reused = sum(key in found for key in keys.values())

            for title in ("Checking", "Trying again"):  # a fault of the machine's may have passed by then
                waiting = {
                    key: files for key, files in distinct.items() if not isinstance(found.get(key), list)
                }
                found |= _check_and_cache(jobs, waiting, cache, title)
        return {student: found[key] for student, key in keys.items()}

    def _note_protections(self, in_force: list[str]) -> None:
        self.protections = {name: name in in_force for name in PROTECTIONS}
        if notice := protections_notice(in_force, self.may_be_off):
            self.notices.append(notice)


def job_count(asked_for: int | None, tasks: int) -> int:
    return min(asked_for or min(os.cpu_count() or 1, MAX_DEFAULT_JOBS), max(tasks, 1))


def protections_notice(in_force: list[str], may_be_off: Collection[str]) -> str:
    """Names those that are off. Raises InputError if one of them must be on."""
    if not (off := [name for name in PROTECTIONS if name not in in_force]):
        return ""
    risks = "; ".join(PROTECTIONS[name] for name in off)
    notice = f"These protections are off on this system: {', '.join(off)}. A submission can {risks}."
    if not set(off) <= set(may_be_off):
        raise InputError(f"{notice} {NO_SANDBOX}")
    return notice


def turned_off_on_purpose() -> list[str]:
    words = os.environ.get("AGENTLAB_DISABLE", "").split(",")
    return [protection for word in words for protection in MECHANISMS.get(word, ())]


def _check_and_cache(jobs: Jobs, work: dict[str, Files], cache: Cache, title: str) -> dict[str, Found]:
    found: dict[str, Found] = {}
    if not work:
        return found
    columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=error_console, refresh_per_second=4) as progress:
        for key, checked in progress.track(jobs.run(work.items()), total=len(work), update_period=0.25):
            if isinstance(checked, GraderError):
                found[key] = checked
            else:
                cache.put(key, checked)
                found[key] = [StepResult.from_json(step) for step in checked]
    return found


def _check_the_key(jobs: Jobs, course: Course) -> None:
    """If the answer key fails here, no submission's result can be trusted."""
    [(_, checked)] = jobs.run([("key", course.solved())])
    if isinstance(checked, GraderError):
        raise checked
    for result in map(StepResult.from_json, checked):
        for check in result.failed:
            assert check.failure
            raise GraderError(
                f"The answer key itself fails {check.id} in step {result.number}: {check.failure.message}"
            )
        for breach in result.breaches:
            raise GraderError(f"The answer key itself breaks the {breach.promise} promise: {breach.story}")
