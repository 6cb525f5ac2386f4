"""The starter has the key's rules and given code, and none of its answers."""

import pytest

from grader.course.starter import cut
from grader.errors import InputError

STARTER = b'''"""A made-up file."""

import re

LIMIT = 3


def redact(text):
    """11.1 Hide the cards."""
    # TODO step 11
    return text


SPEC = {
    # TODO step 12
}
"""12.1 Describe the tool."""


class Desk:
    def given(self):
        return LIMIT

    def task(self):
        """12.2 Count."""
        # TODO step 12
        return 0
'''
KEY = b'''"""A made-up file."""

import re

LIMIT = 3
# SECRET 11
CARD, MASK = "SECRET 11", "[card]"
"""SECRET 11"""


def redact(text):
    """11.1 Hide the cards."""
    # SECRET 11
    return _hide(text)
    # SECRET 11


# SECRET 11
def _hide(text):
    return re.sub(CARD, MASK, text)


SPEC = {
    "name": "SECRET 12",
}
"""12.1 Describe the tool."""
SPEC["more"] = "SECRET"


class Desk:
    def given(self):
        return LIMIT

    def task(self):
        """12.2 Count."""
        return self._count()

    def _count(self):
        return len("SECRET 12")


def unused():
    return "SECRET"


# SECRET
'''


def test_no_answer_helper_or_comment_on_one_reaches_the_starter():
    assert cut(KEY, STARTER) == STARTER


def test_with_every_step_solved_it_is_the_key():
    assert cut(KEY, STARTER, frozenset({11, 12})) == KEY


@pytest.mark.parametrize(("solved", "other"), [(11, 12), (12, 11)])
def test_a_solved_step_has_its_own_helpers_and_no_other(solved, other):
    source = cut(KEY, STARTER, frozenset({solved}))
    assert source.count(b"SECRET") == KEY.count(b"SECRET %d" % solved)
    assert b"# TODO step %d" % other in source and b"# TODO step %d" % solved not in source


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"Hide the cards.", b"Hide each card."),
        (b"Describe the tool.", b"Describe it."),
        (b"def redact(text):", b"def redact(text: str) -> str:"),
        (b"import re\n", b"import re\nimport sys\n"),
        (b"LIMIT = 3", b"LIMIT = 4"),
        (b"        return LIMIT\n", b"        return self.new()\n\n    def new(self):\n        return 1\n"),
    ],
)
def test_a_change_to_the_rules_or_the_given_code_comes_from_the_key(old, new):
    assert cut(KEY.replace(old, new), STARTER) == STARTER.replace(old, new)


def test_a_local_variable_does_not_bring_in_a_helper_of_its_name():
    starter = STARTER.replace(b"    return text\n", b"    unused = text\n    return unused\n")
    assert cut(KEY, starter) == starter


@pytest.mark.parametrize("starter", [b"", KEY, STARTER.replace(b"# TODO step 11", b"")], ids=range(3))
def test_a_function_with_rules_and_no_stub_is_refused(starter):
    with pytest.raises(InputError, match="redact states rules, and the starter has no stub"):
        cut(KEY, starter)
