"""Grades a class. A download goes one way through four stages, and `pipeline` leads it:

    reading/     the download, the course file, the gradebook, review sheets and times
    checking/    the checks and the trial, in several processes and with a cache
    scoring/     points, lateness and people's decisions. It fills in the `record`
    export/      the gradebook, feedback, sheets and pages

A stage imports only from those before it, and from these:

    lms/         a module for each LMS
    copies/      finds work that is like other work
    stored/      the output folder, and the files in it that a later run reads
    formats/     archives, sheets, dates, names and numbers
"""
