"""Agent Lab's engine. It knows steps, checks and submissions, and nothing of what a course teaches.

Each row imports only from the rows below it:

    cli                      arguments in, exit status out
    authoring/               copies of a course, and proof that it is sound
    learner/  classroom/     watch, hints, reset  |  LMS downloads, gradebooks, reports
    checking/                the pytest plug-in, outcomes, scores
    course/   worker/        steps and their stubs  |  the confined process and its wire
    errors  files  terminal
"""

__version__ = "1.0.0"
