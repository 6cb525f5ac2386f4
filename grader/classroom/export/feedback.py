"""What one student is told about each step. The feedback page, its plain text and Gradescope lay it out."""

from dataclasses import dataclass

from grader.checking.outcomes import Breach, StepResult
from grader.checking.scoring import Score, Scoring, StepScore
from grader.checking.verdict import Cause, Verdict, verdict_on
from grader.course import Course, Files, Step


@dataclass(frozen=True)
class StepFeedback:
    step: Step
    score: StepScore
    verdict: Verdict  # without what an earlier step already shows
    begun: bool
    same_as: int | None  # the earlier step that shows why this one fails
    breaches: list[Breach]  # those that it is at fault for. A file that cannot be imported has no story

    @property
    def complete(self) -> bool:
        return self.score.passed == self.score.checks

    @property
    def summary(self) -> str:
        if not self.verdict.causes:
            if self.same_as is not None:
                opening = "No mistake of its own: see" if self.complete else "Same cause as"
                return f"{opening} step {self.same_as}"
            if self.complete:
                return "All checks pass"
            if not self.begun:
                return "Not begun"
        return f"{self.score.passed} of {self.score.checks} checks pass"

    @property
    def notes(self) -> list[str]:
        """Sentences to show before the causes."""
        notes = [self.score.note] if self.score.note else []
        if self.verdict.not_run:
            notes.append(f"There was no time left for {self.verdict.not_run} of the checks.")
        return notes


def step_feedback(
    course: Course, files: Files, results: list[StepResult], score: Score, scoring: Scoring
) -> list[StepFeedback]:
    """A mistake is shown once, in the first step that it fails. A step that is not begun shows none."""
    feedback: list[StepFeedback] = []
    # In a later milestone, the step at fault may not be graded. Its story goes where the harm first shows.
    told = [(b, b.step if b.step in score.steps else b.since) for result in results for b in result.breaches]
    for result in results:
        step = course.step(result.number)
        begun = result.complete or not course.is_untouched(step, files)
        verdict = verdict_on(course, result, scoring)
        causes, same_as = [], None
        for cause in verdict.causes:
            if not begun and (cause.failure.kind != "import" or step.file not in files):
                continue
            if earlier := next((each for each in feedback if _already_shows(each, cause)), None):
                same_as = earlier.step.number
            else:
                causes.append(cause)
        shown = Verdict(causes, verdict.not_run if causes else 0)
        breaches = [] if result.import_failure else [b for b, at in told if at == step.number]
        feedback.append(StepFeedback(step, score.steps[step.number], shown, begun, same_as, breaches))
    return feedback


def make_command(command: str) -> str:
    """Arguments of agentlab, as they work after the README's set-up, with nothing on the PATH."""
    name, argument, *options = command.split()
    target = "check-step" if name == "check" else name
    return f"make {target} {argument}" + (f' ARGS="{" ".join(options)}"' if options else "")


def blame(breach: Breach) -> str:
    return f"Step {breach.step}, rule {breach.rule}" if breach.rule else f"Step {breach.step}"


def next_step(feedback: list[StepFeedback]) -> str:
    """How to go on with the first step that is not begun, or ""."""
    for each in feedback:
        if not each.begun:
            number = each.step.number
            return (
                f"Step {number} is not begun. Read its lesson with `make lesson {number}`, write it in "
                f"`{each.step.file}`, and check it with `make check-step {number}`."
            )
    return ""


def breaches_in(feedback: list[StepFeedback]) -> list[Breach]:
    return [breach for step in feedback for breach in step.breaches]


def without_make(feedback: list[StepFeedback]) -> str:
    """How to run the "See it" commands with no make, or "" if there are none."""
    commands = [breach.command for breach in breaches_in(feedback) if breach.command]
    commands += [cause.command for step in feedback for cause in step.verdict.causes if cause.command]
    if not commands:
        return ""
    return (
        'Run a "See it" command in the folder of your lab. With no make, the first one is '
        f"`uv run agentlab {commands[0]}`, or on Windows `.venv\\Scripts\\agentlab {commands[0]}`."
    )


def _already_shows(earlier: StepFeedback, cause: Cause) -> bool:
    failure, shown = cause.failure, [each.failure for each in earlier.verdict.causes]
    if failure.excused:
        return bool(shown) and failure.earlier_step == earlier.step.number
    is_crash = failure.kind in ("import", "raised", "stopped")
    return is_crash and any((each.message, each.where) == (failure.message, failure.where) for each in shown)
