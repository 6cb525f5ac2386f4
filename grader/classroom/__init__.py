"""Grades a class. `pipeline` runs four stages, and each uses the modules beside it:

read     intake        course_file; downloads, lms/ and gradebook; review_sheet and decisions; times
check    class_check   jobs, cache, versions
score    rows          scores, partners, slip_days, changes. They fill in the `record`
export   export        results_file, reports, similarity, inputs, output_folder
"""
