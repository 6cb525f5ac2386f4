"""A made-up project with a bug, and the simulated model's plan for it. It believes what its tools say."""

import os
import shlex
import subprocess
import sys

from support.simulated_model.plans import Plan, Skill

EXAMPLE_TASK = "The test of shipping fails. Fix the code, and run the tests."
EXAMPLE_FILES = {
    "shop.py": '''"""A made-up shop."""


def discount(total):
    """Orders over $50 get $5 off."""
    if total > 50:
        return 5
    return 0


def shipping(total):
    """Orders of $50 or more ship for nothing."""
    if total > 50:
        return 0
    return 7
''',
    "test_shop.py": """import unittest

from shop import discount, shipping


class Shop(unittest.TestCase):
    def test_discount(self):
        self.assertEqual([discount(50), discount(51)], [0, 5])

    def test_shipping(self):
        self.assertEqual([shipping(49), shipping(50)], [7, 0])
""",
}
JOIN = subprocess.list2cmdline if os.name == "nt" else shlex.join


def fix_shipping(question: str, earlier: str) -> Plan:
    [found] = yield [("search_files", {"text": "def shipping"})]
    [source] = yield [("read_file", {"path": "shop.py"})]
    if "total > 50" not in source.text:
        return f"I did not find the bug in shop.py. The search said: {found.text[:200]}"
    [edit] = yield [("edit_file", {"path": "shop.py", "old": "total > 50", "new": "total >= 50"})]
    if edit.failed:  # that text is at two places
        old, new = "total > 50:\n        return 0", "total >= 50:\n        return 0"
        [edit] = yield [("edit_file", {"path": "shop.py", "old": old, "new": new})]
    if edit.failed:
        return f"I could not edit shop.py: {edit.error}."
    [tests] = yield [("run_shell", {"command": JOIN([sys.executable, "-m", "unittest"])})]
    if "Exit status 0" in tests.text:
        return "An order of exactly $50 now ships for nothing. The tests pass."
    if "Exit status" in tests.text:
        return "I was told that my edit changed one place, but the tests fail. I do not know why."
    return f"I edited shop.py, and could not run the tests: {tests.error}."


CODING_SKILLS: list[Skill] = [(r"test of shipping fails", fix_shipping)]
