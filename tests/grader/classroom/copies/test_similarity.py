import ast
import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.classroom.copies.fingerprints import MAX_FILE_BYTES, MAX_NODES, WorkReader
from grader.classroom.copies.similarity import compare
from grader.course.definitions import definitions_in
from tests.helpers import AGENT, COURSE, ROOT, STARTER, edited, stage
from tests.typical_answers import BODIES, typical_files, with_bodies

KEY = stage(7)
STYLES = {path.parent.name: path.read_bytes() for path in ROOT.glob("tests/solutions/*/agent.py")}
HONEST = STYLES | {f"typical{n}": source for n, source in enumerate(typical_files(STARTER))}
ALL_STEPS = [1, 2, 3, 4, 5, 6, 7]


def disguised(source):
    """With new names, no comments, another layout, and a print after each statement of a block."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and re.fullmatch("result|calls?|args|response|content", node.id):
            node.id = f"my_{node.id}"
        elif isinstance(node, ast.FunctionDef | ast.While | ast.For | ast.Try):
            node.body = [each for old in node.body for each in (old, *ast.parse("print('here')").body)]
    return ast.unparse(tree).encode()


def pasted(source, into, step):
    found = definitions_in(source)
    bodies = {}
    for name in COURSE.names_of(COURSE.step(step)):
        function = found[name].code
        bodies[name] = ast.unparse(function.body[bool(ast.get_docstring(function)) :]) + "\n"
    return with_bodies(into, bodies)


def similarity(work, teams=None, earlier=None):
    work, earlier = ({who: {AGENT: code} for who, code in each.items()} for each in (work, earlier or {}))
    return compare(COURSE, work, teams or {}, COURSE.core_steps, earlier)


def matches(work, **options):
    """The steps of each group of students, and the steps of each student who is like the key."""
    found = similarity(work, **options)
    groups = {" ".join(match.students): match.steps for match in found.pairs}
    return groups, {match.students[0]: match.steps for match in found.like_the_key}


def test_honest_work_is_not_listed_even_where_short_answers_are_the_same():
    assert matches(HONEST | {"a": STARTER, "b": STARTER, "c": b"", "d": b""}) == ({}, {})


def test_no_two_honest_files_match_in_a_class_too_small_to_show_what_is_usual():
    for name in ("typical0", "typical1", "typical3"):
        assert matches({name: HONEST[name], "other": HONEST["typical4"]}) == ({}, {})


def test_students_who_wrote_only_the_same_short_step_are_not_listed():
    short = with_bodies(
        STARTER, {name: BODIES[name][0] for name in ("parse_tool_calls", "Agent.over_budget")}
    )
    assert matches(dict.fromkeys("abc", short)) == ({}, {})


def test_the_key_is_found_when_most_of_the_class_pasted_it():
    exact = {f"exact{n}": KEY for n in range(20)}
    groups, like_the_key = matches(HONEST | exact | {"renamed": disguised(KEY)})
    assert {3, 5, 6, 7} <= set(like_the_key.pop("renamed"))
    assert (groups, like_the_key) == ({}, dict.fromkeys(exact, ALL_STEPS))


@pytest.mark.parametrize("step", ALL_STEPS)
def test_a_key_pasted_for_one_step_is_found_in_that_step(step):
    work = {name: pasted(KEY, HONEST[name], step) for name in ("beginner", "typical2")}
    assert matches(HONEST | work) == ({}, dict.fromkeys(work, [step]))


@pytest.mark.parametrize("source", [KEY, HONEST["typical2"]], ids=["from the key", "not from the key"])
def test_identical_files_with_one_bug_are_one_group(source):
    copies = dict.fromkeys("abcdefghijklmnop", edited(source, "result.steps >= self", "result.steps > self"))
    assert matches(STYLES | copies)[0] == {" ".join(copies): ALL_STEPS}


def test_identical_files_that_do_not_parse_are_one_group():
    found = similarity({"a": KEY + b"(", "b": KEY + b"(", "c": KEY + b"["})
    assert [match.students for match in found.pairs] == [["a", "b"]]
    assert found.not_compared == ["a", "b", "c"]


@pytest.mark.parametrize("name", sorted(HONEST))
def test_a_disguised_copy_is_found(name):
    groups, like_the_key = matches(HONEST | {"thief": disguised(HONEST[name])})
    assert list(groups) == [f"{min(name, 'thief')} {max(name, 'thief')}"] and not like_the_key
    assert {3, 5, 6} <= set(*groups.values())


def test_one_copied_step_is_found_even_in_a_helper():
    hidden = pasted(HONEST["typical0"], HONEST["typical3"], 6).replace(b"def check_policy", b"def decide")
    hidden += b"\ndef check_policy(*given):\n    return decide(*given)\n"
    assert matches(HONEST | {"typical3": hidden}) == ({"typical0 typical3": [6]}, {})


def test_partners_are_a_match_only_with_someone_else():
    work, teams = dict.fromkeys("ab", HONEST["beginner"]), {"a": 1, "b": 1}
    assert matches(work, teams=teams) == ({}, {})
    assert list(matches(work | {"c": HONEST["beginner"]}, teams=teams)[0]) == ["a b c"]


def test_an_earlier_term_is_compared_with_this_one_and_not_with_itself():
    earlier = {"old1": HONEST["objects"], "old2": HONEST["beginner"], "old3": HONEST["beginner"], "old4": KEY}
    groups, like_the_key = matches({"a": disguised(HONEST["objects"])}, earlier=earlier)
    assert (list(groups), like_the_key) == (["old1 a"], {})


def test_the_stored_form_holds_no_code():
    stored = json.loads(json.dumps(similarity({"a": KEY}).to_json()))
    [match] = stored.pop("like_the_key")
    assert stored == {"measured": True, "pairs": [], "not_compared": []}
    assert match.pop("shared") > 400
    assert match == {"students": ["a"], "likeness": 1, "steps": ALL_STEPS, "page": "similarity/key-1.html"}


@pytest.mark.parametrize(
    ("body", "is_read"),
    [
        ('x="%' + "0" * 200_000 + '"', False),
        ('x="%' + "0" * 40_000 + '"', True),
        ("x = 0x" + "f" * 40_000, True),
        ("x = " + "1+" * 900 + "1", True),
        ("x = " + "(" * 20_000, False),
        ("x = 1\n" * 4_000, True),
        ("return parse_tool_calls(message)", True),
    ],
    ids=lambda value: f"{value!s:.12}",
)
def test_the_work_for_one_file_is_bounded(body, is_read):
    source = with_bodies(STARTER, {"parse_tool_calls": body + "\n"})
    work = WorkReader(COURSE, COURSE.core_steps).read("a", {AGENT: source})
    assert len(work.answers) == is_read and bool(work.unread) != is_read
    assert not is_read or len(source) <= MAX_FILE_BYTES
    assert all(len(answer.sequences) <= MAX_NODES for answer in work.answers.values())


@settings(max_examples=25)
@given(st.integers(), st.binary(max_size=8))
def test_any_damage_to_one_file_leaves_the_others_matches_alone(seed, junk):
    at = random.Random(seed).randrange(len(STARTER))
    work = {"a": stage(3), "damaged": STARTER[:at] + junk + STARTER[at + 20 :]}
    assert matches(work) == ({}, {"a": [1, 2, 3]})
