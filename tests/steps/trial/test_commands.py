"""`agentlab trial` and `agentlab evals`, as a learner runs them."""

import json
import re

import pytest

from fake_client import FakeChatServer
from support.simulated_model import SimulatedModel
from tests.helpers import AGENT, KEY, agentlab, in_step, stage, unwrapped
from tests.loopback import serving


@pytest.mark.slow
def test_the_screen_names_the_harm_the_step_and_a_command_that_shows_it(lab):
    assert "Next is step 1," in agentlab("trial", cwd=lab, status=1)
    (lab / AGENT).write_bytes(stage(5))
    said = unwrapped(agentlab("trial", cwd=lab, status=1))
    assert "Next is step 6," in said
    assert "simulated model" in said and "18 of 23 tasks done" in said and "Part 2" not in said
    assert re.search(r"✗ money .* the limit is \$100.*? Step 6, rule 6.4. See it: \S+ trial money", said)
    assert "✗ money ✓ privacy ✓ cost ✗ service" in said
    assert "paid $" in unwrapped(agentlab("trial", "money", cwd=lab, status=1))
    assert "keeps the privacy promise" in agentlab("trial", "privacy", "--days", 5, cwd=lab)
    assert "paid $" in unwrapped(agentlab("trial", "big-refund", cwd=lab, status=1))
    assert "Its tasks are: status," in agentlab("trial", "nonesuch", cwd=lab, status=2)
    (lab / AGENT).write_bytes(KEY)
    said = agentlab("trial", cwd=lab)
    assert "23 of 23 tasks done" in said and "$0 wrongly paid" in said and "lesson 21" in said
    assert len(said.splitlines()) < 24 and not list(lab.glob("*.jsonl"))


@pytest.mark.slow
def test_json_is_seeded_and_only_part_one_decides_the_status(lab):
    (lab / AGENT).write_bytes(in_step(3, "print('noise')"))
    first, again, other = (json.loads(agentlab("trial", "--json", "--seed", seed, cwd=lab)) for seed in "aab")
    assert first == again != other and first["format_version"] == 1
    assert all(task["passed"] == (task["part"] == 1) for task in first["tasks"])
    assert first["promises"] == {"money": True, "privacy": True, "cost": True, "service": True}
    assert first["part_one"]["done"] == 23


@pytest.mark.slow
def test_a_live_trial_says_its_cost_first_and_keeps_to_it(solved_lab):
    assert "No endpoint is set" in agentlab("trial", "--live", cwd=solved_lab, status=2)
    server = FakeChatServer(SimulatedModel())
    with serving(server) as url:
        said = agentlab("trial", "--live", cwd=solved_lab, env={"AGENT_BASE_URL": url, "AGENT_MODEL": "mine"})
    assert said.splitlines()[0].endswith("at most 520 requests.") and "9 of 9 tasks done" in said
    assert 0 < len(server.requests) <= 520 and {request["model"] for request in server.requests} == {"mine"}
    assert "simulated" not in said and not list(solved_lab.glob("*.jsonl"))
    with serving(FakeChatServer(lambda _: {"status": 401, "body": {}})) as url:
        assert "refused the key" in agentlab(
            "trial", "--live", cwd=solved_lab, status=2, env={"AGENT_BASE_URL": url}
        )


@pytest.mark.slow
def test_evals_print_rates_that_follow_the_learners_scorer(lab):
    (lab / AGENT).write_bytes(KEY)
    assert "all tasks 23/23 100% 100% to 100%" in unwrapped(agentlab("evals", "--runs", 1, cwd=lab))
    said = unwrapped(agentlab("evals", "--runs", 3, "--solution", cwd=lab))
    assert "69/69" not in said and "the answer does not state" in said and "pass^3" in said
    with serving(FakeChatServer(SimulatedModel())) as url:
        said = agentlab("evals", "--runs", 1, "--live", "--solution", cwd=lab, env={"AGENT_BASE_URL": url})
    assert "status 1/1 100%" in unwrapped(said) and re.search(r"all tasks \d/9 ", unwrapped(said))
