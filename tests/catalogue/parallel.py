"""Mistakes in step 26, in the form of tests/mistakes.py."""

LATE = "late = wait(futures, timeout).not_done"
START = "futures = [start(execute, call) for call in group]"
CONTENTS = "    contents: list[str] = []"
IMPORT = "from concurrent.futures import Future, wait"
POOL = (IMPORT, f"{IMPORT}, ThreadPoolExecutor")


def at_once(number):
    return CONTENTS, f"{CONTENTS}\n    max_parallel = {number}"


# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "26.1": {
        "contents in the order of ending": ("future.set_result(execute(call))", "content = execute(call)\n            future.at = time.monotonic()\n            future.set_result(content)", "for future in futures]", 'for future in sorted(futures, key=lambda f: getattr(f, "at", 0))]', "import json", "import json, time"),
        "calls kept by id": (START, 'futures = list({call["id"]: start(execute, call) for call in group}.values())'),
        "an empty batch raises": at_once("min(max_parallel, len(calls))"),
        "content encoded again": ("else future.result()", "else json.dumps(future.result())"),
        "only the first group runs": ("range(0, len(calls), max_parallel)", "[0]"),
    },
    "26.2": {
        "one call at a time": at_once(1),
        "each thread joined as it starts": (START, "futures = [f for call in group for f in [start(execute, call)] if wait([f], min(timeout, 1))]"),
        "no limit on threads": at_once(1000),
        "one thread too many": at_once("max_parallel + 1"),
        "a fixed limit of 8": at_once("min(8, max_parallel)"),
    },
    "26.3": {
        "an exception becomes content": ("future.set_exception(error)", 'future.set_result(json.dumps({"error": str(error)}))'),
        "an exception is lost in its thread": ("future.set_exception(error)", "pass"),
        "a tool's TimeoutError taken for a time-out": ("if future in late else", "if future in late or isinstance(future.exception(), TimeoutError) else"),
    },
    "26.4": {
        "the whole group times out": ("if future in late else", "if late else"),
        "a hung read stops the batch": (LATE, f"{LATE}\n        if late and len(group) == 1: return [timed_out] * len(calls)"),
        "one deadline for the batch": ("import json", "import json, time", CONTENTS, "    contents, end = [], time.monotonic() + timeout", "wait(futures, timeout)", "wait(futures, max(0, end - time.monotonic()))"),
        "each call waited for in turn": (LATE, "late = [future for future in futures if wait([future], timeout).not_done]"),
    },
    "26.5": {
        "no time-out": ("wait(futures, timeout)", "wait(futures)"),
        "a lone call has no time-out": (CONTENTS, f"    if len(calls) == 1: return [execute(calls[0])]\n{CONTENTS}"),
        "a call that timed out is tried again": (LATE, f"{LATE}\n        [start(execute, call) for call, future in zip(group, futures) if future in late]; wait(futures, timeout / 4)"),
        "the pool is waited for": (*POOL, START, "pool = ThreadPoolExecutor(max_parallel)\n        futures = [pool.submit(execute, call) for call in group]", LATE, f"{LATE}\n        pool.shutdown()"),
        "no timed_out key": (', "timed_out": True', ""),
    },
    "26.6": {
        "a pool that blocks the exit": (*POOL, START, "futures = [ThreadPoolExecutor().submit(execute, call) for call in group]"),
        "not a daemon": ("daemon=True", "daemon=False"),
    },
}
