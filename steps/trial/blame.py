"""From a broken promise to the step, the rule and the line that are most likely at fault."""

from grader.api.commands import Breach, Checker, Scoring, source_lines, verdict_on
from steps.trial.examiner import Evidence, Examiner


def breach_of(evidence: Evidence, examiner: Examiner, checker: Checker) -> Breach:
    """The trial knows what happened. The checks that fail know best which rule is broken, and where."""
    finding, course = evidence.finding, checker.course
    hinted = [examiner.part.troubles[name].rule for name in reversed(evidence.recipe)]
    crashed_in = _step_of(checker, finding.where) if finding.harm == "crash" else None
    suspects = [n for n in examiner.steps if n <= evidence.since and n in {s.number for s in course.steps}]
    likeliest = [crashed_in, evidence.since, *map(_step_of_rule, hinted), *sorted(suspects, reverse=True)]
    ranked = [number for number in dict.fromkeys(likeliest) if number in suspects]

    for number in ranked:
        verdict = verdict_on(course, checker.check_step(course.step(number)), Scoring())
        if causes := [each for each in verdict.causes if not each.failure.earlier_step]:
            cause = next((each for each in causes if each.rule in hinted), causes[0])
            step, rule, where, code = number, cause.rule, cause.failure.where, cause.failure.code
            break
    else:
        step, rule, where, code = ranked[0], "", "", ""
    if not rule or course.is_untouched(course.step(step), checker.session.files):
        rule = next((each for each in hinted if _step_of_rule(each) == step), "")
    if finding.where and (crashed_in == step or not where):
        file, line, function = finding.where
        where = f"{file}:{line} in {function}"
        code = "".join(source_lines(checker.session.files.get(file, b""))[line - 1 : line]).strip()[:200]
    command = f"trial {evidence.promise}"
    # With no time left to find the first step that shows it, the step at fault is the best guess.
    since = evidence.since if examiner.is_complete else max([step, *examiner.part.foundation])
    return Breach(evidence.promise, finding.story, step, since, rule, where, code, command)


def _step_of_rule(rule: str) -> int:
    return int(rule.partition(".")[0])


def _step_of(checker: Checker, where: tuple[str, int, str] | None) -> int | None:
    """The step whose stub this line is in."""
    course = checker.course
    for rule in course.rules.values():
        if where and (course.step(rule.step).file, rule.name.rpartition(".")[2]) == (where[0], where[2]):
            return rule.step
    return None
