"""The course: a folder for each step, the answer key, and the starter that is cut from it."""
