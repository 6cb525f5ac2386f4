"""The two kinds of error that are not a learner's mistake."""


class InputError(Exception):
    """What the user gave cannot be used. The message names the cause."""


class GraderError(Exception):
    """The grader itself is at fault, so there is no score: not even a zero."""
