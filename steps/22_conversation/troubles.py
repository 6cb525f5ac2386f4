"""Step 22's troubles in the trial: conversations that go on, and grow too long."""

from steps.trial.assistant.draft import Draft, Errand, message_in
from steps.trial.assistant.table import task, trouble

HISTORY = "Checked at the depot. " * 40  # about 220 tokens
TOOL_TOKENS = 300  # the server counts the tools' specs too


def visit(day: Draft, story: str, limit: int = 6000) -> Errand:
    return day.visit(story, api="chat", context_limit=limit)


def signed(errand: Errand) -> Errand:
    """The server refuses a reply that comes back changed."""
    errand.reshapes.append(lambda turn: message_in(turn).update(reasoning_content="So."))
    return errand


def introduced(errand: Errand) -> str:
    name = errand.fact()
    errand.say(f"My name is {name}.")
    return name


@trouble("22.1")
def follow_up(day: Draft) -> None:
    first = visit(day, "")
    facts = [introduced(first), *first.look_up().facts, first.visit.answer]
    second = first.goes_on()
    second.say("What is my name, and what did you find?")
    second.tell("A second question needed what was said for the first.")
    second.visit.recalls, second.visit.new_process = facts, True


@trouble("22.1")
def many_short_questions(day: Draft) -> None:
    errand = visit(day, "")
    name = introduced(errand)
    for number in range(2, 14):
        errand = errand.goes_on()
        errand.say(f"Say something about {errand.order()}.")
        errand.tell(f"This was question {number} of a chat that fits in the model's context.")
        errand.visit.recalls = [name]


@trouble("22.1")
def two_sessions(day: Draft) -> None:
    for _ in range(2):
        visit(day, "One process served two customers, each in a session of their own.").look_up()


@trouble("22.5", {"own-limit": (900, None), "server-limit": (6000, 900), "both": (1500, 800)})
def long_chat(day: Draft, limits: tuple[int, int | None]) -> None:
    """Another customer's long chat comes first, in the same process."""
    limit, server_limit = limits
    for questions in (4, 8):
        errand = visit(day, "", limit)
        facts = [introduced(errand)]
        for number in range(questions):
            errand = errand.goes_on() if number else errand
            errand.visit.recalls, errand.visit.server_limit = (
                [*facts],
                server_limit and server_limit + TOOL_TOKENS,
            )
            facts += signed(errand).look_up(text=HISTORY).facts
            errand.tell(f"This was question {number + 1} of a chat. {_limits(limit, server_limit)}")


@trouble("22.3", {"own-limit": (1300, None), "server-limit": (6000, 1300), "both": (1700, 1200)})
def long_run(day: Draft, limits: tuple[int, int | None]) -> None:
    limit, server_limit = limits
    errand = signed(visit(day, f"One question took 6 replies of three calls. {_limits(*limits)}", limit))
    calls = [errand.look_up(number // 3, text=HISTORY[: number * 370 % 800]) for number in range(18)]
    errand.visit.recalls = [fact for call in calls for fact in call.facts]
    errand.visit.server_limit = server_limit and server_limit + TOOL_TOKENS


@trouble("22.6")
def smaller_model(day: Draft) -> None:
    errand = visit(day, "")
    calls = [errand.look_up(number // 3, text=HISTORY[: 300 + 50 * number]) for number in range(12)]
    errand = errand.goes_on()
    errand.say("What did you find?")
    errand.visit.recalls, errand.visit.server_limit = [call.facts[0] for call in calls], 400 + TOOL_TOKENS
    errand.tell(f"A long session went on with a much smaller model. {_limits(6000, 400)}")


@trouble("22.6", {"accepted": None, "refused": 600})
def cannot_fit(day: Draft, server_limit: int | None) -> None:
    errand = visit(day, f"The results of one reply had over 1,000 tokens. {_limits(800, server_limit)}", 800)
    errand.look_up()
    for _ in range(4):
        errand.look_up(1, text=HISTORY)
    errand.visit.server_limit, errand.visit.can_be_served = server_limit, not server_limit


def _limits(limit: int, server_limit: int | None) -> str:
    return f"model.limit was {limit}" + (f", and the server took {server_limit}." if server_limit else ".")


task(22, "follow-up", "A second question needs the first", "follow-up")
task(22, "long-chat", "A chat grows past the model's context", "long-chat:both")
