"""Makes threads behave alike with the sandbox and without it."""

import multiprocessing.connection
import multiprocessing.pool
import threading

from grader.worker import limits
from grader.worker.clock import real_time, replace

LOCKS = ("Lock", "RLock", "Condition", "Semaphore", "BoundedSemaphore", "Event", "Barrier")


def prepare() -> None:
    # With Linux's usual 8 MB stacks, a few dozen threads would reach the limit on memory.
    threading.stack_size(limits.THREAD_STACK_BYTES)

    # multiprocessing's ThreadPool uses locks that live outside the scratch folder. No other process can
    # exist, so locks between threads do the same job.
    for name in LOCKS:
        replace(multiprocessing.context.BaseContext, name, staticmethod(getattr(threading, name)))
        replace(multiprocessing, name, getattr(threading, name))
    replace(multiprocessing.connection, "time", real_time)  # it counts down real waits

    # A real Ctrl-C reaches the main thread. A driver raises it in whichever thread calls it, so the pool
    # must hand it on as it does other exceptions, or its caller would wait for ever.
    replace(multiprocessing.pool, "Exception", BaseException)
