"""Agent Lab's engine. It knows steps, checks and submissions, and nothing of what a course teaches.

Each row imports only from the rows below it:

    cli                      arguments in, exit status out
    authoring/               copies of a course, and proof that it is sound
    learner/  classroom/     watch, hints, reset  |  LMS downloads, gradebooks, reports
    checking/                runs the suites on a submission; outcomes, scores
    sandbox/                 starts a worker, talks to it and limits it
    course/   worker/        steps and their stubs  |  what runs beside the learner's code
    errors  files  terminal

`api` is what a step's author imports.
"""

__version__ = "3.0.0"
