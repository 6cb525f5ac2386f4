"""What runs in a worker process, beside the learner's code.

`main` loads the drivers, `confinement` applies the sandbox, `server` reads each request, and `scene` runs it.
"""
