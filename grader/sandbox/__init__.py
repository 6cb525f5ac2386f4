"""The trusted side of a worker: `launcher` starts one, `connection` talks to it, and `watchdog` limits it.

Only JSON comes back from a worker, and `observation` checks its shape.
"""
