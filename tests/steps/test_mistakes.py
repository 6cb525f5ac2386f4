"""Every mistake in the catalogue is caught, scored by its harm, and explained by a failure that points to it."""

import pytest

from grader.checking.scoring import Scoring, score, score_step
from grader.checking.verdict import verdict_on
from tests.helpers import AGENT, COURSE, KEY, edited, in_step, installed, solution, stage
from tests.mistakes import HARMFUL, names_in, with_mistake

CORE = names_in(COURSE.core_steps)
OTHERS = names_in(installed([step for step in COURSE.steps if step.elective]))
SHARES = 6  # so that several processes can share the work


def verdict(runner, source, number):
    [result] = runner.check_rules({AGENT: source}, [COURSE.step(number)])
    return verdict_on(COURSE, result, Scoring())


@pytest.mark.slow
@pytest.mark.parametrize("share", range(SHARES))
def test_harm_costs_a_letter_grade_and_a_slip_costs_little_and_once(runner, share):
    for name in CORE[share::SHARES]:
        step, files = with_mistake(COURSE, name)
        results = runner.check(files, COURSE.core_steps, "mistakes")
        found = score(results, {each.number: each.points for each in COURSE.core_steps}, Scoring())
        if name in HARMFUL:
            assert 70 <= found.total <= 85 and {each.step for each in found.breaches} == {step.number}, name
        else:
            assert found.total >= 90 and found.steps[step.number].points >= step.points / 2, name
        assert [n for n, each in found.steps.items() if each.points < each.worth] == [step.number], name

        [cause] = verdict_on(COURSE, results[step.number - 1], Scoring()).causes
        assert cause.rule == name.split()[0] or (cause.failure.kind, cause.rule) == ("raised", ""), name
        assert cause.failure.where.startswith(f"{AGENT}:")


@pytest.mark.slow
@pytest.mark.parametrize("name", OTHERS)
def test_a_mistake_in_an_elective_fails_its_own_rule_first(runner, name):
    step, files = with_mistake(COURSE, name)
    [result] = runner.check_rules(files, [step], "mistakes")
    assert score_step(result, 100, Scoring()).points < 100
    first = result.failed[0]
    assert first.rule == name.split()[0], first
    assert first.failure.where.startswith(f"{step.file}:")
    assert first.failure.earlier_step is None


@pytest.mark.parametrize(
    ("old", "new", "rule", "words", "line"),
    [
        ("text_of(message)\n                break", "text_of(message)", "3.6", "did not stop", "if not calls:"),
        ('"provider_error"\n                break', '"provider_error"\n                return result', "3.10", "provider_error", "return result"),
        ("result.tokens += response", "result.tokens = response", "3.4", "total_tokens", "result.tokens = "),
        ("result.steps >= self", "result.steps > self", "4.1", "3 of 3 steps", "result.steps > self"),
        ('agent.schemas.get(call["name"], {})', 'agent.schemas[call["name"]]', "5.3", "not in agent.schemas", "agent.schemas["),
        ("openai.APIConnectionError as", "openai.APITimeoutError as", "5.6", "APIConnectionError came out", "APITimeoutError"),
        ("    except Exception as error:", "    except (ValueError, RuntimeError, TypeError, OSError) as error:", "5.1", "broken schema on purpose", "except (ValueError"),
        ("0.5 * 2 ** (attempt - 1)", "0.5 * attempt", "5.7", "Wait 3 was 1.5 s, and must be 2 s", "0.5 * attempt"),
        ("total > agent.approval_limit", "total >= agent.approval_limit", "6.4", "must be allowed", "total >= "),
    ],
    ids=range(9),
)  # fmt: skip
def test_one_cause_is_shown_once_under_its_rule_at_its_line(runner, old, new, rule, words, line):
    [cause] = verdict(runner, edited(KEY, old, new), rule.partition(".")[0]).causes
    assert cause.rule == rule
    assert words in cause.failure.message and line in cause.failure.code


@pytest.mark.parametrize(
    ("old", "new", "rule", "words", "line"),
    [
        ("            for call in calls:\n                refusal = self.refuse_call(result)\n                call_started = time.perf_counter()", "            call_started = time.perf_counter()\n            for call in calls:\n                refusal = self.refuse_call(result)", "3.8", "start the clock again", "call_started = time"),
        ('"provider_error"\n                break', '"provider_error"\n                continue', "3.3", "kept repeating", ""),
        ("for attempt in range(1, self.retries + 2):", "while True:\n            attempt = 1", "5.5", "still tried after 12", "attempt = 1"),
        ("0 < amount < math.inf", "0 < amount", "6.3", "lets this one through", "0 < amount"),
        ("        self.trace(", "        if truncated:\n          self.trace(", "7.3", "did not reach self.trace", "if truncated:"),
        ("message.tool_calls or []", "message.tool_calls", "1.3", "NoneType", "= message.tool_calls"),
    ],
    ids=range(6),
)  # fmt: skip
def test_a_mistake_away_from_the_line_that_shows_it_is_named(runner, old, new, rule, words, line):
    [cause] = verdict(runner, edited(KEY, old, new), rule.partition(".")[0]).causes
    assert cause.rule == rule
    assert words in cause.failure.message and line in cause.failure.code + cause.failure.related


@pytest.mark.parametrize(
    ("style", "old", "new", "rule", "lines"),
    [
        ("functional", "return persist(create, retries - 1", "persist(create, retries - 1", "5.5", "persist(create, retries - 1"),
        ("functional", "result.messages.extend(", "result.messages.append(", "3.1", "append([settle"),
        ("beginner", "self.trace(rec)\n        return content", "self.trace(rec)\n            return content", "7.2", "return content"),
        ("beginner", '["amount_usd"] <= agent', '["amount_usd"] < agent', "6.4", "< agent.approval_limit"),
        ("objects", "elif not agent.auto_approve:", "if not agent.auto_approve:", "6.4", "if not agent.auto_approve"),
        ("beginner", '"not a function " + n', '"not a function"', "2.2", 'raise Exception("not a function")'),
    ],
    ids=["a None that is passed on", "a list as a message", "no return", "the condition of an else", "the words of a wrong reason", "the raise under an if"],
)  # fmt: skip
def test_a_mistake_is_found_in_code_of_another_style(runner, style, old, new, rule, lines):
    source = edited(solution(style)[AGENT], old, new)
    cause = verdict(runner, source, rule.partition(".")[0]).causes[0]
    assert cause.rule == rule and lines in cause.failure.code + cause.failure.related
    assert ("Is a `return` missing" in cause.failure.message) == ("return" in old)


@pytest.mark.parametrize(
    "code",
    [
        "with memoryview(b''):\n    if not message.tool_calls: return None",
        "try:\n    if not message.tool_calls: return None\nfinally:\n    print('done')",
    ],
    ids=["with", "finally"],
)
def test_a_return_that_is_cleaned_up_after_is_not_called_missing(runner, code):
    failure = verdict(runner, in_step(1, code), 1).causes[0].failure
    assert failure.actual == "None" and "missing" not in failure.message


@pytest.mark.parametrize("indent", ["    ", "\t"], ids=["spaces", "tabs"])
def test_the_lines_of_a_failure_keep_their_indentation(runner, indent):
    source = edited(KEY, "result.steps >= self", "result.steps > self")
    [cause] = verdict(runner, source.replace(b"    ", indent.encode()), 4).causes
    shown = [line.partition(": ")[2] for line in cause.failure.code.splitlines()]
    assert shown == ["if result.steps > self.max_steps:", '    return "max_steps"']


@pytest.mark.parametrize(
    ("old", "new", "step", "advice"),
    [
        ("import json\n", "", 2, " Put `import json` back at the top."),
        (" retry_after, ", " ", 5, " Put `from given import retry_after` back at the top."),
        ("json.dumps(", "jsn.dumps(", 2, ""),
    ],
)
def test_an_import_that_was_removed_from_the_starter_is_named(runner, old, new, step, advice):
    causes = verdict(runner, KEY.replace(old.encode(), new.encode()), step).causes
    assert causes[0].failure.message.endswith(f"is not defined.{advice}")


@pytest.mark.slow
def test_an_endless_loop_breaks_no_rule_and_neither_do_checks_that_never_ran(runner):
    found = verdict(runner, in_step(3, "while question: pass"), 3)
    [cause] = found.causes
    assert (cause.rule, cause.failure.code, found.broken_rules) == ("", "while question: pass", [])
    assert found.not_run > 10


def test_mistakes_in_two_functions_are_two_causes(runner):
    source = edited(edited(KEY, "not isinstance(args, dict)", "False"), "0.5 * 2 ** (attempt - 1)", "0.5")
    assert verdict(runner, source, 5).broken_rules == ["5.2", "5.7"]


@pytest.mark.parametrize("number", [4, 5, 6, 7])
def test_a_broken_hook_fails_only_its_own_step(runner, number):
    results = runner.check_rules({AGENT: in_step(number, "raise RuntimeError")}, COURSE.core_steps)
    assert [result.number for result in results if not result.complete] == [number]


def test_a_failure_names_the_earlier_step_that_causes_it(runner):
    found = verdict(runner, with_mistake(COURSE, "1.3 None not handled")[1][AGENT], 3)
    [cause] = found.causes
    assert (cause.failure.earlier_step, cause.command, cause.harm, found.broken_rules) == (
        1,
        "check 1",
        "",
        [],
    )


def test_a_failure_has_the_line_and_what_was_printed(runner):
    source = edited(stage(1), "calls: list[Any] =", "print('so far')\n    1 / 0\n    calls =")
    failure, line = verdict(runner, source, 1).causes[0].failure, source.splitlines().index(b"    1 / 0") + 1
    assert failure.where == f"{AGENT}:{line} in parse_tool_calls"
    assert (failure.code, failure.output) == ("1 / 0", "so far\n")
    assert "ZeroDivisionError" in failure.message
