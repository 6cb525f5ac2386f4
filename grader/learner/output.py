"""How results look in the terminal."""

from grader.checking.outcomes import BLOCKED, Outcome, StepResult, by_cause
from grader.course import Course, Files, Step
from grader.terminal import bar, program, say, say_command, say_labelled

INDENT = 7
PRINTED_LINES = 12
PASS, FAIL = ("✓", "green"), ("✗", "red")


def show_step(course: Course, result: StepResult, files: Files, in_full: int = 2) -> None:
    """The first failures are shown in full. They often cause the rest, which get two lines each."""
    step = course.step(result.number)
    say((f"Step {step.number}: {step.title}", "bold"))
    say()
    if result.complete:
        say(PASS, f" All {len(result.checks)} checks pass.")
        return
    if course.is_untouched(step, files):
        _show_task(course, step, files)
        return

    for position, alike in enumerate(by_cause(result.failed)):
        if position < in_full:
            show_outcome(course, step, alike[0], result.blocked)
        else:
            _heading(alike[0])
            _rerun_command(step, alike[0])
        if len(alike) > 1 and not result.blocked:
            others = ", of other rules too" if len({check.rule for check in alike}) > 1 else ""
            say((f"The same cause fails {len(alike) - 1} more of the checks{others}.", "dim"), indent=INDENT)
        if position < in_full:
            say()
    if len(by_cause(result.failed)) > in_full:
        say()
    say(FAIL, f" {len(result.checks) - len(result.failed)} of {len(result.checks)} checks pass.")
    say_command("Stuck?", f"{program()} hint {step.number}")


def show_outcome(course: Course, step: Step, outcome: Outcome, blocked: bool = False) -> None:
    if blocked:
        say_labelled(FAIL, BLOCKED, width=INDENT, style="bold")
    else:
        _heading(outcome)
    if not (failure := outcome.failure):
        return
    if earlier := failure.earlier_step:
        say((f"This check also runs step {earlier}, which does not pass yet.", "yellow"), indent=INDENT)
        say_command("Start there:", f"{program()} check {earlier}", INDENT)
    say(failure.message, indent=INDENT)
    if failure.expected is not None and failure.actual is not None:
        say_labelled(("expected", "green"), failure.expected, INDENT)
        say_labelled(("actual", "red"), failure.actual, INDENT)
    if not blocked:
        say_labelled(("rule", "dim"), course.rules[outcome.rule].text, INDENT)
    say_labelled(("at", "dim"), f"{failure.where}\n{failure.code}".strip(), INDENT)
    if failure.output.strip():
        say_labelled(("printed", "dim"), _last_lines(failure.output), INDENT)
    _rerun_command(step, outcome)


def show_overview(course: Course, results: dict[int, StepResult], notes: dict[int, str]) -> None:
    width = max(len(step.title) for step in course.steps)
    for step in course.steps:
        name = f" {step.number:>2}  {step.title:<{width}}  "
        if (result := results.get(step.number)) is None:
            state = "not checked" if step.number in notes else "not started"
            say((f"·{name}elective, {state}", "dim"))
            continue
        checks = f" {result.counted:>2}/{len(result.checks):<2} checks"
        points = f"  {result.points(step.points):>5g}/{step.points:g} points" if step.points else ""
        say(PASS if result.complete else FAIL, name, bar(result.counted / len(result.checks)), checks, points)
    worth = {step.number: step.points for step in course.steps}
    earned = sum(result.points(worth[number]) for number, result in results.items())
    say()
    say((f"{earned:g} of {sum(worth.values()):g} points", "bold"))
    for note in notes.values():
        say(note)


def _show_task(course: Course, step: Step, files: Files) -> None:
    say(FAIL, f" Step {step.number} is not written yet. Fill in its TODO:")
    for name in course.names_of(step):
        say()
        say((course.place_of(name, step, files), "cyan"), indent=2)
        for rule in course.rules.values():
            if rule.name == name:
                say_labelled((rule.number, "dim"), rule.text, indent=2, width=5)
    say()
    say_command("Read first:", f"{program()} lesson {step.number}")
    say_command("Stuck?     ", f"{program()} hint {step.number}")


def _heading(outcome: Outcome) -> None:
    mark, colour = FAIL if outcome.failure else PASS
    say_labelled((f"{mark} {outcome.rule}", colour), outcome.title, width=INDENT, style="bold")


def _rerun_command(step: Step, outcome: Outcome) -> None:
    say_command("See it:", f"{program()} check {step.number} --only {outcome.id}", INDENT)


def _last_lines(output: str) -> str:
    lines = [line[:300] for line in output.strip().splitlines()]
    skipped = len(lines) - PRINTED_LINES
    return "\n".join([f"[{skipped} earlier lines]", *lines[skipped:]] if skipped > 0 else lines)
