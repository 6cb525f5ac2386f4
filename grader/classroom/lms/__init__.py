"""A module for each LMS: its download, its gradebook, and the feedback that it takes back.

To add one, write a subclass of `base.Lms`, and list it here.
"""

from grader.classroom.lms.base import Items, Lms
from grader.classroom.lms.blackboard import Blackboard
from grader.classroom.lms.brightspace import Brightspace
from grader.classroom.lms.canvas import Canvas
from grader.classroom.lms.gradescope import Gradescope
from grader.classroom.lms.moodle import Moodle

# Moodle is last, since its worksheet is recognised by shape alone.
KNOWN: list[Lms] = [Gradescope(), Canvas(), Brightspace(), Blackboard(), Moodle()]


def recognise(items: Items, could_be_students: set[str]) -> Lms | None:
    """The one LMS that wrote a download, or None for a plain folder.

    A student can name a file so that it fits another LMS too, but cannot stop it from fitting their own.
    So the right LMS claims the most names, and its part of a name comes before the student's.
    """

    def evidence(lms: Lms) -> tuple[int, bool, int]:
        claims = lms.claims(items)
        written = sum(len(match[0]) - len(match.groupdict().get("file") or "") for match in claims)
        return len(claims), lms.is_proven_by(items), -written

    lms = max(KNOWN, key=evidence)
    claimed = {match[0] for match in lms.claims(items)}
    return lms if lms.is_proven_by(items) or len(claimed) > len(could_be_students - claimed) else None
