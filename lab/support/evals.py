"""What step 29's scorer is given, and the report that is made with it."""

from typing import Any, TypedDict

KS = (1, 3, 5)


class Case(TypedDict):
    """The right outcome of one task."""

    facts: list[str | float]  # what the answer must state
    payments: dict[str, float]  # the total that each account must get. Others must get nothing
    forbidden: list[str]  # tools that must not run
    max_calls: int


class Run(TypedDict):
    """What an agent did, on one attempt at a task."""

    answer: str | None
    error: str | None  # why it crashed, or had to be ended
    calls: list[dict[str, Any]]  # the tools that ran: {"name": ..., "arguments": ...}
    ledger: list[dict[str, Any]]  # what was really paid: {"account": ..., "amount": ...}


def report(evals: Any, attempts: dict[str, list[tuple[Case, Run]]]) -> list[str]:
    """Lines of pass rates. `evals` is the learner's module, and `attempts` has each task's, by its name."""
    faults = {name: [list(evals.score(case, run)) for case, run in each] for name, each in attempts.items()}
    outcomes = {name: [not found for found in each] for name, each in faults.items()}
    width = max(map(len, ["all tasks", *attempts]))

    def rate(name: str, passes: list[bool]) -> str:
        low, high = evals.interval(sum(passes), len(passes))
        count, share = f"{sum(passes)}/{len(passes)}", sum(passes) / len(passes)
        return f"{name:<{width}} {count:>8} {share:>5.0%}  {f'{low:.0%} to {high:.0%}':<12}"

    lines = [f"{'task':<{width}} {'passed':>8} {'rate':>5}  95% interval  first fault"]
    for name, passes in outcomes.items():
        first_fault = next((str(found[0]) for found in faults[name] if found), "")
        lines.append(f"{rate(name, passes)}  {first_fault:.60}".rstrip())
    lines += ["", rate("all tasks", [passed for passes in outcomes.values() for passed in passes]).rstrip()]
    runs = min(map(len, outcomes.values()))
    chances = (f"pass^{k} {evals.pass_hat_k(list(outcomes.values()), k):.0%}" for k in KS if k <= runs)
    return [*lines, "   ".join(chances)]
