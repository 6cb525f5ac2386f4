"""What the lab gives: the tools, and the helpers around the learner's Agent."""

import inspect
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tools
from given import append_json_line
from particles import invariant_mass, pdg_lookup
from retrieval import retrieve
from steps.solution.agent import Agent


def test_each_spec_matches_its_function():
    for spec in (each["function"] for each in tools.TOOL_SPECS):
        parameters = inspect.signature(getattr(tools, spec["name"])).parameters
        assert list(spec["parameters"]["properties"]) == list(parameters)


def test_northwinds_tools_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert tools.convert_units(1, "mi", "ft") == {"value": 5280, "unit": "ft"}
    assert tools.shipping_quote(2, "JP")["cost_usd"] == 31
    assert tools.calculator("(3 + 4) * 2.5 - 2 ** -1") == 17
    assert {order["status"] for order in tools.list_orders("shipped")} == {"shipped"}
    assert tools.refund("NW-1007", 5) == json.loads((tmp_path / "refunds.jsonl").read_bytes())


@pytest.mark.parametrize(
    "expression", ["9**9**9", "1/0", "open('x')", "'a' * 9", "1+" * 200 + "1", "(-1)**.5"]
)
def test_the_calculator_refuses(expression):
    with pytest.raises(ValueError):
        tools.calculator(expression)


@given(st.text("0123456789.e+-*/%() _j\0", max_size=25))
def test_the_calculator_gives_a_finite_number_or_a_value_error(expression):
    try:
        assert math.isfinite(tools.calculator(expression))
    except ValueError as error:
        assert str(error)


def test_the_physics_tools_work():
    assert [pdg_lookup(name)["mass_gev"] for name in ("MUON", "jpsi", "Z boson")] == [0.10566, 3.0969, 91.188]
    assert "tau," in pdg_lookup("tauon")["error"]
    assert invariant_mass(35, 0.5, 0.8, 0.10566, 32, -1.15, -2.2, 0.10566) == "90.910 GeV"
    assert retrieve("dimuon trigger thresholds", 1)[0]["source"] == "trigger.md"
    assert retrieve("aardvark") == []


@given(st.text(), st.integers(-1, 5))
def test_any_query_is_only_words(query, k):
    assert len(retrieve(f'muon {query} NEAR("', k)) <= max(k, 0)


@pytest.mark.parametrize("setting", [{"max_steps": 0}, {"retries": -1}, {"max_result_chars": 99}])
def test_the_constructor_refuses_a_limit_that_makes_no_sense(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Agent(None, **setting)


def test_records_are_always_valid_json(tmp_path):
    append_json_line(tmp_path / "audit.jsonl", {"args": [math.nan, -math.inf]})
    assert (tmp_path / "audit.jsonl").read_text() == '{"args": ["NaN", "-Infinity"]}\n'
