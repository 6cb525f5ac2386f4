import math
import re

import pytest

import transcripts
from grader.api import expect
from steps.harness import specs

rule = pytest.mark.rule
MASSES = ["M", "m1", "m2"]
PYTHONS_OWN_MESSAGES = ("math domain error", "expected a nonnegative input")


def momentum(parent, first, second):
    """Found from the first product's energy: another road to the docstring's formula."""
    energy = (parent**2 + first**2 - second**2) / (2 * parent)
    return math.sqrt(max(energy**2 - first**2, 0))


def expect_text(text, wanted, case):
    numbers = (
        re.findall(r"(?<![\w.])(\d+\.?\d*(?:[eE][-+]?\d+)?)\s*GeV", text) if isinstance(text, str) else []
    )
    expect(
        numbers,
        f"{case} Return text with the unit, so that the model need not guess it.",
        f"'{wanted:.4f} GeV'",
        text,
    )
    close = any(abs(float(number) - wanted) <= 5.1e-5 * max(wanted, 1) for number in numbers)
    expect(close, f"{case} The momentum is wrong, or too roughly rounded.", f"'{wanted:.4f} GeV'", text)


def expect_momentum(learner, *masses):
    text = learner.run("decay", masses=masses).value
    expect_text(text, momentum(*masses), "With M={}, m1={} and m2={}:".format(*masses))


def expect_impossible(learner, *masses):
    seen, case = learner.try_to("decay", masses=masses), "M={}, m1={}, m2={} is impossible.".format(*masses)
    got = f"{seen.raised.type}: {seen.raised.message}" if seen.raised else seen.value
    expect(seen.of("value_error"), f"{case} Raise a ValueError.", "ValueError", got)
    own_words = seen.raised.message.strip() and not seen.raised.message.startswith(PYTHONS_OWN_MESSAGES)
    expect(
        own_words, f"{case} Test for it first, and say what is wrong.", "a message that helps a model", got
    )


def decay_spec(learner):
    return learner.run("constant", name="DECAY_SPEC").value


@rule("8.1")
def test_equal_masses(learner, rng):
    """The momentum is right for two products of one mass"""
    expect_momentum(learner, 3.0969, 0.10566, 0.10566)
    expect_momentum(learner, rng.randrange(200, 900) / 100, *[rng.randrange(10, 90) / 100] * 2)


@rule("8.1")
def test_unequal_masses(learner, rng):
    """The momentum is right for unequal masses, in either order"""
    parent, heavy, light = rng.randrange(150, 190), rng.randrange(70, 90), rng.randrange(3, 30)
    expect_momentum(learner, parent, heavy, light)
    expect_momentum(learner, parent / 1000, light / 1000, heavy / 1000)


@rule("8.1")
def test_edges(learner, rng):
    """Massless products and a decay at its threshold are possible"""
    mass = rng.randrange(2, 40) / 4
    for masses in ((mass, 0, 0), (mass + 1, mass, 0), (mass + 0.5, mass, 0.5)):
        expect_momentum(learner, *masses)


@rule("8.2")
def test_too_light(learner, rng):
    """A parent that is lighter than its products is a ValueError"""
    mass = rng.randrange(8, 40) / 4
    expect_impossible(learner, 2 * mass - 0.125, mass, mass)
    expect_impossible(learner, mass, 5 * mass, 0)  # both factors are negative, so the root is real


@rule("8.2")
def test_bad_masses(learner, rng):
    """A parent with no mass, or any negative mass, is a ValueError"""
    mass = rng.randrange(5, 40)
    for masses in ((0, 0, 0), (-mass, 1, 1), (mass, -0.25, 2), (mass, 2, -0.25)):
        expect_impossible(learner, *masses)


@rule("8.3")
def test_spec_form(learner):
    """DECAY_SPEC names and describes the tool"""
    specs.expect_named(decay_spec(learner), "two_body_decay_momentum")


@rule("8.4")
def test_spec_properties(learner):
    """The schema is valid, and has a number for each parameter"""
    specs.expect_properties(decay_spec(learner), MASSES, "number")


@rule("8.4")
def test_spec_is_closed(learner):
    """The schema requires every parameter, and allows no other"""
    specs.expect_closed(decay_spec(learner), MASSES)


@rule("8.5")
def test_spec_units(learner):
    """Each parameter's description gives its unit"""
    properties = specs.schema_in(decay_spec(learner)).get("properties", {})
    for name in MASSES:
        specs.expect_described(properties.get(name), f"The property {name}", mentioning="GeV")


@rule("8.1")
@pytest.mark.uses(1, 2, 3)
def test_through_your_agent(learner):
    """Your own Agent runs the tool for a J/psi that decays to two muons"""
    seen = learner.run("replay", transcript=transcripts.load("jpsi-decay"), own_spec="DECAY_SPEC")
    sent = seen.of("sent")[-1]["request"]["messages"][-1]["content"]
    expect_text(sent, momentum(3.0969, 0.10566, 0.10566), "This is the tool's result, as the model got it.")
