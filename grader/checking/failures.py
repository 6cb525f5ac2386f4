"""Turns what a check raised into a failure that a learner can act on."""

from grader.checking.expect import Mismatch
from grader.checking.fixtures import DidNotFinish
from grader.checking.outcomes import Failure, FailureKind
from grader.checking.session import Session
from grader.course import Course
from grader.errors import GraderError


def explain(error: BaseException, course: Course, rule_number: str, session: Session) -> Failure:
    """Raises GraderError if the fault is ours."""
    rule = course.rules[rule_number]
    where = course.place_of(rule.name, course.step(rule.step), session.files)
    if isinstance(error, GraderError):
        raise error
    if type(error).__name__ == "Failed":  # pytest.fail, or pytest.raises that saw nothing raised
        error = AssertionError(str(error))
    if not session.seen or isinstance(error, OSError | ImportError) or not isinstance(error, Exception):
        raise GraderError(f"A check of rule {rule.number} is broken: {type(error).__name__}: {error}")

    output = session.seen[-1].output
    if isinstance(error, DidNotFinish):
        where, code = _line_at(error, session) or (where, "")
        return Failure(error.message, where=where, code=code, output=output, kind=_kind_of(error))
    if isinstance(error, Mismatch):
        return Failure(error.message[:2000], error.expected, error.actual, where, output=output)
    if isinstance(error, AssertionError):
        return Failure(str(error)[:2000] or rule.text, where=where, output=output)
    # The check tripped on the observation. That must cost the mark, or a submission could void its grade.
    detail = f"{type(error).__name__}: {error}".replace("'Foreign' object", "a value that is not plain JSON")
    message = f"What your code gave back does not have the shape that the rule describes ({detail:.200})."
    return Failure(message, where=where, output=output)


def _kind_of(error: DidNotFinish) -> FailureKind:
    if error.importing:
        return "import"
    if error.stub:
        return "not_written"
    kinds: dict[str, FailureKind] = {"raised": "raised", "limit": "stopped", "not_run": "not_run"}
    return kinds.get(error.fault.kind, "wrong")


def _line_at(error: DidNotFinish, session: Session) -> tuple[str, str] | None:
    if not error.fault.where or error.fault.where[0] not in session.files:
        return None
    file, number, function = error.fault.where
    line = b"".join(session.files[file].splitlines()[number - 1 : number])
    place = f"{file}:{number}" if function == "<module>" else f"{file}:{number} in {function}"
    return place, line.decode("utf-8-sig", "replace").strip()[:200]
