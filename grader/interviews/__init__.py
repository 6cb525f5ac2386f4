"""Interviews for a class. The course writes each one (content.py), and this runs it and makes the pages."""
