"""Given, for step 8. Shows how the wording of your tool decides what a model does with it.

The model here is simulated, by two plain rules. It calls a tool only if the description fits the question.
And it corrects a wrong call only if the error says something about the arguments.
"""

import copy
import importlib
import re
import sys
from typing import Any

from fake_client import call_turn, fake_client, text_turn
from printing import say, show_run
from transcripts import Turn

TOOL = "two_body_decay_momentum"
PARENT, MUON = 3.0969, 0.10566
QUESTION = f"A J/psi of {PARENT} GeV decays to two muons of {MUON} GeV. What is each muon's momentum?"
MIXED_UP = {"M": MUON, "m1": MUON, "m2": PARENT}


def simulated_model(request: dict[str, Any]) -> Turn:
    description = request["tools"][0]["function"].get("description", "")
    results = [message["content"] for message in request["messages"] if message["role"] == "tool"]
    if not re.search(r"moment|decay", description, re.IGNORECASE):
        return text_turn(f"I have no tool for that. It is about half the mass: {PARENT / 2:.4f} GeV.")
    if not results:
        return call_turn(TOOL, MIXED_UP)
    if '"error"' not in results[-1]:
        return text_turn(f"Each muon has a momentum of {results[-1]}.")
    if len(results) == 3:
        return text_turn("The tool keeps failing, and I cannot tell why.")
    understood = re.search(r"(?i)mass|parent|product|heav|light|\bm[12]?\b", results[-1])
    return call_turn(TOOL, {"M": PARENT, "m1": MUON, "m2": MUON} if understood else MIXED_UP)


def try_tool(title: str, description: str = "", error: str = "") -> None:
    """Runs your agent with your tool. `description` and `error` replace your own words."""
    agent, physics = map(importlib.import_module, ("agent", "physics"))

    def tool(**masses: float) -> Any:
        try:
            return getattr(physics, TOOL)(**masses)
        except ValueError as raised:  # caught here, so that step 5 is not needed
            return {"error": error or str(raised)}

    if not physics.DECAY_SPEC:
        raise NotImplementedError("DECAY_SPEC is not written yet. Its lesson: agentlab lesson 8")
    spec = copy.deepcopy(physics.DECAY_SPEC)
    if description:
        spec["function"]["description"] = description
    physicist = agent.Agent(fake_client(simulated_model), specs=[spec], registry={TOOL: tool})
    result = physicist.run(QUESTION)
    say(f"\n{title} (simulated model)")
    show_run(result, show_reasoning=False)


if __name__ == "__main__":
    try:
        try_tool('With the description "x"', description="x")
        try_tool('With ValueError("no")', description="Get the momentum in a two-body decay.", error="no")
        try_tool("With your own words")
    except NotImplementedError as unfinished:
        sys.exit(str(unfinished))
