"""The confined process that runs a learner's code, and the wire to it.

In the grader: `launcher` starts workers, and `connection` talks to one while `watchdog` times it.
In the worker: `main` loads the drivers, `confinement` shuts the doors, and `scene` runs each scenario.
Only JSON crosses between them.
"""
