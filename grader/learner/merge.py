"""Brings the changes between two starters into a learner's file. It never fills in a stub."""

import ast

from grader.course.definitions import RULE, definitions_in, parse, syntax_error_in
from grader.course.docstrings import docstrings_in, with_docstrings
from grader.course.starter import NOT_IN_COURSE, TODO
from grader.course.transplant import changed_names, text_of, transplant
from grader.errors import InputError


def merged(mine: bytes, old: bytes, new: bytes) -> bytes:
    """The learner's file with the new rules, and the new version of each part that they did not touch."""
    if old.splitlines() == new.splitlines():
        return mine
    answers, withdrawn = answers_in(new, old), answers_in(old, new)  # working code never becomes a stub
    if not (answers or withdrawn) and mine.splitlines() in (old.splitlines(), new.splitlines()):
        return new
    if error := syntax_error_in(mine):
        raise InputError(f"Line {error.lineno} has a syntax error ({error.msg}).")

    rules = _changed_rules(old, new, but=answers)
    mine, old = with_docstrings(mine, rules), with_docstrings(old, rules)
    mine = _with_new_introduction(mine, old, new)
    removed = definitions_in(old).keys() - definitions_in(mine).keys()
    theirs = {*changed_names(old, mine), *removed, *answers, *withdrawn}
    return transplant(mine, new, [name for name in changed_names(old, new) if name not in theirs])


def answers_in(new: bytes, old: bytes) -> list[str]:
    """What is a stub in the old starter and finished code in the new one, with that code's new helpers."""
    before, after = definitions_in(old), definitions_in(new)
    answers = [
        name
        for name in changed_names(old, new)
        if name in before
        and (TODO.search(text_of(old, before[name])) or NOT_IN_COURSE in before[name].docstring)
        and not TODO.search(text := text_of(new, after[name]))
        and after[name].essence != before[name].essence
        and f'{NOT_IN_COURSE}")'.encode() not in text
    ]
    for name in answers:  # the list grows while it is read, so a helper's helpers are found too
        added = after.keys() - before.keys() - set(answers)
        answers += sorted(each for each in added if each.rpartition(".")[2] in after[name].names_used)
    return answers


def _changed_rules(old: bytes, new: bytes, but: list[str]) -> dict[str, bytes]:
    definitions = [*definitions_in(old).values(), *definitions_in(new).values()]
    ruled = {each.name for each in definitions if RULE.search(each.docstring)} - set(but)
    before = docstrings_in(old)
    return {
        name: text for name, text in docstrings_in(new).items() if name in ruled and text != before.get(name)
    }


def _with_new_introduction(mine: bytes, old: bytes, new: bytes) -> bytes:
    """The file's own docstring has the terms that all rules use. If the learner changed it, it stays."""
    before, after = (ast.get_docstring(parse(each), clean=False) for each in (old, new))
    if not before or not after:
        return mine
    newline = b"\r\n" if b"\r\n" in mine else b"\n"
    return mine.replace(before.encode().replace(b"\n", newline), after.encode().replace(b"\n", newline), 1)
