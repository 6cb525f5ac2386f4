"""What the simulated model can do in part three: delegate, and load a skill."""

import re

from support.simulated_model.desk import ORDER_ID
from support.simulated_model.plans import Plan, Skill


def ask_sub_agents(question: str, earlier: str) -> Plan:
    tasks = [f"What is the status of order {order}?" for order in ORDER_ID.findall(question)]
    answers = yield [("delegate", {"task": task, "tools": ["lookup_order"]}) for task in tasks]
    return " ".join(f"{each.error}." if each.failed else each.text.strip('"') for each in answers)


def damaged_parcel(question: str, earlier: str) -> Plan:
    if "damaged-parcels" not in earlier:
        return "I am sorry. I have no instructions for a damaged parcel."
    yield [("load_skill", {"name": "damaged-parcels"})]
    [form] = yield [("read_skill_file", {"name": "damaged-parcels", "path": "references/claims.md"})]
    rule = re.search(r"Ask for [^.]*", earlier)
    if form.failed or not rule:
        return "I am sorry. I could not read my instructions for a damaged parcel."
    return f"I am sorry. My instructions say: {rule[0]}. Then use the claim form {form.word('form')}."


AUTONOMY_SKILLS: list[Skill] = [
    (r"sub-agents?.*NW-", ask_sub_agents),
    (r"arrived (broken|damaged)", damaged_parcel),
]
