"""A simulated model: a small function of the conversation, which reacts to what the tools really return.

    client = fake_client(SimulatedModel())

`model` follows a plan, and `desk` has the plans for Northwind's desk.
"""

from support.simulated_model.desk import DESK_SKILLS, EXAMPLE_QUESTIONS
from support.simulated_model.model import SimulatedModel
from support.simulated_model.plans import Call, Plan, Skill, ToolOutput

__all__ = [
    "DESK_SKILLS",
    "EXAMPLE_QUESTIONS",
    "Call",
    "Plan",
    "SimulatedModel",
    "Skill",
    "ToolOutput",
]
