"""Grades a class. `grading` is the way in, and the rest follow its order:

archives -> downloads -> picking     from an LMS download to each student's files
course_file, jobs, cache             what to grade, and the checking itself
marks, similarity                    scores, lateness, and pairs for a person to look at
results, gradebook, reports          what is written
"""
