"""A course on disk: its steps, their rules, and the stubs cut from its answer key."""

from grader.course.layout import Course, Files, Step, find_course

__all__ = ["Course", "Files", "Step", "find_course"]
