"""What the simulated model can do with a conversation: recall what the user said, and summarize it."""

import re

from support.simulated_model.desk import ORDER_ID
from support.simulated_model.plans import Plan, Skill

MEMORY_QUESTIONS = ("My name is Robin.", "What is my name?")
FACT = re.compile(r"\bmy ((?:\w+ ){1,3}?)is ([\w -]+)", re.IGNORECASE)
QUESTION = re.compile(r"\bwhat(?: is|'s) my ([\w ]+)", re.IGNORECASE)


def facts_in(text: str) -> dict[str, str]:
    return {subject.strip().lower(): value.strip() for subject, value in FACT.findall(text)}


def summarize(question: str, earlier: str) -> Plan:
    yield from ()
    facts = [f'The user said "my {subject} is {value}".' for subject, value in facts_in(question).items()]
    orders = [f"The last order named was {order}." for order in ORDER_ID.findall(question)[-1:]]
    return " ".join(facts + orders) or "Nothing that needs to be kept."


def recall(question: str, earlier: str) -> Plan:
    yield from ()
    subject = QUESTION.findall(question)[0].strip().lower()
    value = facts_in(earlier).get(subject)
    return f"Your {subject} is {value}." if value else f"You have not told me your {subject}."


def acknowledge(question: str, earlier: str) -> Plan:
    yield from ()
    return "Thank you. I will keep that in mind."


MEMORY_SKILLS: list[Skill] = [
    (r"\ASummarize this conversation", summarize),
    (QUESTION.pattern, recall),
    (rf"\A(remember,? (that )?)?{FACT.pattern}\.?\Z", acknowledge),
]
