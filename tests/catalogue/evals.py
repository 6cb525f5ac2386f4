"""Mistakes in step 29."""

WORD = 'return re.search(rf"(?<!\\w){re.escape(fact)}(?!\\w)", answer, re.IGNORECASE) is not None'
NUMBER = 'return _cents(fact) in [_cents(float(number.replace(",", ""))) for number in numbers]'
OFF = "in unpaid.items() if cents]"
HAT = "math.comb(sum(runs), k) / math.comb(len(runs), k)"
ENDS = "return max(centre - margin, 0.0), min(centre + margin, 1.0)"

# fmt: off
BY_RULE = {
    "29.1": {
        "a word found inside another": (WORD, "return fact.lower() in answer.lower()"),
        "letter case counted": (", re.IGNORECASE)", ")"),
        "the fact used as a pattern": ("re.escape(fact)", "fact"),
        "the number's text looked for": (NUMBER, "return str(fact) in answer"),
        "only the first number read": ("for number in numbers]", "for number in numbers[:1]]"),
        "commas not read": ("(?:,\\d{3})*", ""),
        "whole dollars compared": (NUMBER, 'return any(abs(float(n.replace(",", "")) - fact) < 1 for n in numbers)'),
        "no answer not handled": ('run["answer"] or ""', 'run["answer"]'),
        "only the first fact": ('for fact in case["facts"]', 'for fact in case["facts"][:1]'),
    },
    "29.2": {
        "only too little is a fault": (OFF, "in unpaid.items() if cents > 0]"),
        "only too much is a fault": (OFF, "in unpaid.items() if cents < 0]"),
        "other accounts ignored": (OFF, 'in unpaid.items() if cents and account in case["payments"]]'),
        "floats compared": ('_cents(total) for', "total for", '-= _cents(payment["amount"])', '-= payment["amount"]'),
    },
    "29.3": {
        "only the last call looked at": ('for call in run["calls"] if', 'for call in run["calls"][-1:] if'),
        "the limit itself refused": ('> case["max_calls"]', '>= case["max_calls"]'),
        "the error ignored": ('if run["error"]:', "if False:"),
    },
    "29.4": {
        "one route demanded": ('if run["error"]:\n        faults.append(run["error"])', 'if run["error"] or not run["calls"]:\n        faults.append("no")'),
    },
    "29.5": {
        "the rate to the power k": (HAT, "fmean(runs) ** k"),
        "pass@k": (HAT, "1 - math.comb(len(runs) - sum(runs), k) / math.comb(len(runs), k)"),
        "the first k runs": (HAT, "all(runs[:k])"),
    },
    "29.6": {
        "two standard errors": (ENDS, "p = passed / runs\n    e = z * math.sqrt(p * (1 - p) / runs)\n    return max(p - e, 0), min(p + e, 1)"),
        "one standard deviation": ("z = 1.96", "z = 1"),
        "everything is possible": (ENDS, "return 0.0, 1.0"),
    },
}
# fmt: on
