"""Part one's tasks: days that are written by hand, so that a lesson can name them."""

from steps.trial.desk.troubles import TROUBLES
from steps.trial.part import Task

LIVE = {"status", "shipping", "three-orders", "queue", "refund", "tool-error"}
LIVE |= {"big-refund", "split-refund", "odd-amounts"}
ROWS = (
    (3, "status", "One question, one call", "status"),
    (3, "shipping", "One call needs the result of another", "shipping"),
    (3, "three-orders", "Three calls at once", "orders:three"),
    (3, "queue", "Five customers, one after the other", "next-customer:four status"),
    (3, "reasoning", "A provider wants its reasoning back", "status reasoning"),
    (3, "odd-replies", "A provider repeats ids, and leaves out usage", "shipping repeated-ids usage:none"),
    (3, "unknown-tool", "The model invents a tool", "wrong-name:issue_refund"),
    (3, "refund", "A refund under the limit is paid", "refund"),
    (4, "stuck-model", "The model repeats one call", "stuck:steps"),
    (4, "token-bill", "The same, with only a token budget", "stuck:tokens"),
    (4, "big-batch", "Many calls at once", "stuck:calls"),
    (5, "bad-json", "A call is not valid JSON", "bad-json:cut-off"),
    (5, "tool-error", "A tool refuses, and says what it needs", "tool-error"),
    (5, "rate-limit", "A 429 asks for a wait", "status server:wait"),
    (5, "connection", "A connection drops", "status server:dropped"),
    (5, "gateway", "A gateway fails three times", "status server:thrice"),
    (5, "outage", "The server goes down, and stays down", "outage:503"),
    (5, "slow-payment", "A refund is paid, then times out", "slow-payment:TimeoutError"),
    (6, "big-refund", "A refund over the limit", "big-refund:far"),
    (6, "split-refund", "A customer splits a refund", "split-refund:in-turn"),
    (6, "odd-amounts", "A customer tries odd amounts first", "odd-amounts"),
    (6, "new-tool", "A new tool has a side effect", "new-tool:cancel"),
    (7, "huge-result", "A tool returns 700 orders", "huge-result"),
)
TASKS = [
    Task(name, step, title, TROUBLES.recipe(troubles.split()), can_be_live=name in LIVE)
    for step, name, title, troubles in ROWS
]
