"""Which scores a regrade changed, and why."""

from collections.abc import Iterator

from grader.classroom.formats.text import number
from grader.classroom.record import Change, Record, Row
from grader.terminal import counted


def changes_between(earlier: Record, record: Record, run: int) -> list[Change]:
    rows = {row.submission.student: row for row in earlier.rows}
    changes = []
    for row in record.rows:
        who, old = row.submission, rows.get(row.submission.student)
        if (old_score := old.score if old else None) != row.score:
            why = "; ".join(_reasons(old, row, earlier, record)) if old else "a new student"
            changes.append(Change(who.student, who.name, old_score, row.score, why, run))
    return changes


def arrow(old: float | None, new: float | None) -> str:
    return f"{number(old) or 'none'} → {number(new) or 'none'}"


def _reasons(old: Row, new: Row, earlier: Record, record: Record) -> Iterator[str]:
    if old.digests and not new.digests:
        yield "now has no file to grade"
    elif old.digests != new.digests:
        yield "other files" if old.digests else "now has a file"
    elif "error" in (old.submission.status, new.submission.status):
        yield "a fault of the grader's" + " was fixed" * (old.submission.status == "error")
    elif old.points != new.points or old.harm_penalty != new.harm_penalty:
        yield _cause_in_the_course(earlier, record)
    if old.override != new.override:
        yield f"override {arrow(old.override, new.override)}"
    if not old.results or not new.results:
        return
    before, after = _parts(old), _parts(new)
    for part in {**after, **before}:
        if before.get(part) != after.get(part):
            yield f"{part} {arrow(before.get(part), after.get(part))}"
    if (old.days_late, old.slip_days_used) != (new.days_late, new.slip_days_used):
        slip_days = f", with {counted(new.slip_days_used, 'slip day')}" * bool(new.slip_days_used)
        yield f"now {counted(new.days_late, 'day')} late{slip_days}" if new.days_late else "no longer late"


def _cause_in_the_course(earlier: Record, record: Record) -> str:
    causes = {
        "the steps or their points": earlier.steps != record.steps,
        "the scoring": earlier.scoring != record.scoring,
        "the seed": earlier.seed != record.seed,
        "the checks": earlier.course_version != record.course_version,
        "the installed packages": earlier.versions != record.versions,
    }
    changed = [name for name, differs in causes.items() if differs]
    return f"a change in {' and '.join(changed)}" if changed else "the same files were checked again"


def _parts(row: Row) -> dict[str, float | None]:
    return {
        **{f"step {step}": points for step, points in row.points.items()},
        "penalty for harm": row.harm_penalty,
        **{each.title: each.points for each in row.manual},
        "late penalty": row.late_penalty,
        "adjustments": sum(each.points for each in row.adjustments),
    }
