"""Mistakes in step 26, in the form of tests/mistakes.py."""

GROUPS = "_groups(calls[:max_calls], read_only, max_parallel)"
LATE = "late = wait(futures, timeout).not_done"
FITS = 'all(member["name"] in read_only for member in [*groups[-1], call])'
ROOM = "len(groups[-1]) < max_parallel"
STOP = 'if late and any(call["name"] not in read_only for call in group):'
START = "futures = [_start(execute, call) for call in group]"
RETURN = "return contents + [not_run] * (len(calls) - len(contents))"
IMPORT = "from concurrent.futures import Future, wait"
POOL = (IMPORT, f"{IMPORT}, ThreadPoolExecutor")

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "26.1": {
        "contents in the order of ending": ("future.set_result(execute(call))", "content = execute(call)\n            future.at = time.monotonic()\n            future.set_result(content)", "for future in futures]", 'for future in sorted(futures, key=lambda f: getattr(f, "at", 0))]', "import json", "import json, time"),
        "calls kept by id": (START, 'futures = list({call["id"]: _start(execute, call) for call in group}.values())'),
        "an exception becomes content": ("future.set_exception(error)", 'future.set_result(json.dumps({"error": str(error)}))'),
        "an exception is lost in its thread": ("future.set_exception(error)", "pass"),
        "a tool's TimeoutError taken for a time-out": ("if future in late else", "if future in late or isinstance(future.exception(), TimeoutError) else"),
        "an empty batch raises": ("    groups: list[list[Call]] = []\n    for call in calls:", "    groups = [[calls[0]]]\n    for call in calls[1:]:"),
        "content encoded again": ("else future.result()", "else json.dumps(future.result())"),
    },
    "26.2": {
        "one call at a time": (ROOM, "False"),
        "each thread joined as it starts": (START, "futures = [f for call in group for f in [_start(execute, call)] if wait([f], min(timeout, 1))]"),
        "no overlap in a mixed batch": (FITS, 'all(member["name"] in read_only for member in calls)'),
        "no limit on threads": (ROOM, "True"),
        "one thread too many": (ROOM, "len(groups[-1]) <= max_parallel"),
        "a fixed limit of 8": (ROOM, "len(groups[-1]) < min(8, max_parallel)"),
    },
    "26.3": {
        "side effects overlap each other": (FITS, '(call["name"] in read_only) == (groups[-1][0]["name"] in read_only)'),
        "a read joins a side effect": (FITS, 'call["name"] in read_only'),
        "a side effect joins the reads": (FITS, 'all(member["name"] in read_only for member in groups[-1])'),
        "a name is trusted to mean a read": (FITS, 'all(not m["name"].startswith("set_") for m in [*groups[-1], call])'),
    },
    "26.4": {
        "no cap": ("calls[:max_calls]", "calls"),
        "one call past the cap": ("calls[:max_calls]", "calls[: max_calls + 1]"),
        "a cap of 0 means no cap": ("calls[:max_calls]", "calls[: max_calls or None]"),
        "the cap counts groups": (GROUPS, "_groups(calls, read_only, max_parallel)[:max_calls]"),
        "calls past the cap get no content": (RETURN, "return contents"),
        "no executed key": (', "executed": False', ""),
    },
    "26.5": {
        "no time-out": ("wait(futures, timeout)", "wait(futures)"),
        "the pool is waited for": (*POOL, START, "pool = ThreadPoolExecutor(max_parallel)\n        futures = [pool.submit(execute, call) for call in group]", LATE, f"{LATE}\n        pool.shutdown()"),
        "a pool that blocks the exit": (*POOL, START, "futures = [ThreadPoolExecutor().submit(execute, call) for call in group]"),
        "not a daemon": ("daemon=True", "daemon=False"),
        "the whole group times out": ("if future in late else", "if late else"),
        "a hung read stops the batch": (STOP, "if late:"),
        "no timed_out key": (', "timed_out": True', ""),
        "one deadline for the batch": ("import json", "import json, time", "    contents: list[str] = []", "    contents, end = [], time.monotonic() + timeout", "wait(futures, timeout)", "wait(futures, max(0, end - time.monotonic()))"),
    },
    "26.6": {
        "it goes on after a hung side effect": (STOP, "if False:"),
    },
}
