"""Agent Lab's engine. It knows steps, checks and submissions, and nothing of what a course teaches.

docs/development.md has its map, and pyproject.toml has its layers.
"""

__version__ = "3.0.0"
