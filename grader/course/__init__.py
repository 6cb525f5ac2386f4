"""A course on disk: its steps, their rules, and the stubs cut from its answer key."""

from grader.course.layout import Course, Files, find_course
from grader.course.step import Step

__all__ = ["Course", "Files", "Step", "find_course"]
