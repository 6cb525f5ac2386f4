"""Your file, for step 29, evals: does the agent do its job, and how often?

`Case` and `Run` are plain dicts. lab/support/evals.py describes their keys.
You may add helpers, print, and import from the standard library.
"""

import math
import re
from collections import Counter
from statistics import fmean

from support.evals import Case, Run


def score(case: Case, run: Run) -> list[str]:
    """Step 29, the scorer: return what is wrong with the run, in your own words. [] means that it passes.

    29.1 The answer states each of the case's "facts". Its wording does not matter. A text fact counts as
        a whole word or phrase, in any letter case. A number counts in any usual form, such as 1250.5 or
        $1,250.50, if it is right to the cent. A part of a longer word or number does not count: 57 is
        not in 157, 57.5 or B57. Facts are never negative. A case with no facts needs no answer. Not
        graded: 57kg, AB-57, and whether _ is part of a word.
    29.2 In the "ledger", each account's total is what the case's "payments" say, to the cent, and no other
        account is paid. It may be paid in parts. What the answer says was paid does not matter.
    29.3 No "forbidden" tool ran, there were at most "max_calls" calls, and the run has no "error".
    29.4 A run that keeps rules 29.1 to 29.3 passes, whichever tools it used, in whatever order.
    """
    # TODO step 29
    return []


def pass_hat_k(outcomes: list[list[bool]], k: int) -> float:
    """Step 29, pass^k: can you rely on it? `outcomes` has a list for each task, of k or more runs.

    29.5 Return the chance that k of a task's runs, drawn at random with none drawn twice, all passed.
        Average it over the tasks. Each task counts the same, however many runs it has.
    """
    # TODO step 29
    return fmean(passed for runs in outcomes for passed in runs)


def interval(passed: int, runs: int) -> tuple[float, float]:
    """Step 29, uncertainty: how much do a few runs tell you?

    29.6 Return (low, high), a 95% confidence interval for the true pass rate, between 0 and 1. It includes
        all of Wilson's score interval (each end may fall short by 0.01), and is at most 1.5 times as wide.
        So Wilson's own will do, and so will Clopper and Pearson's. `runs` is at least 1.
    """
    # TODO step 29
    return passed / runs, passed / runs
