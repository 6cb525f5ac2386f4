"""Step 26 in another style: a call starts as soon as there is room, and each has its own deadline."""

import json
import queue
from threading import Thread
from time import monotonic


def run_calls(calls, execute, read_only, max_calls, max_parallel=8, timeout=60.0):
    results = [None] * len(calls)
    todo, deadlines, finished = list(range(len(calls))), {}, queue.Queue()

    def work(index):
        try:
            finished.put((index, execute(calls[index]), None))
        except Exception as error:
            finished.put((index, None, error))

    while todo or deadlines:
        while todo and len(deadlines) < max_parallel:
            deadlines[todo[0]] = monotonic() + timeout
            Thread(target=work, args=[todo.pop(0)], daemon=True).start()
        oldest = min(deadlines, key=deadlines.get)
        try:
            index, content, error = finished.get(timeout=max(0, deadlines[oldest] - monotonic()))
        except queue.Empty:
            index, content, error = oldest, json.dumps({"error": "Too slow.", "timed_out": True}), None
        if error:
            raise error
        if deadlines.pop(index, None):
            results[index] = content
    return results
