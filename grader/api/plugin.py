"""What steps/conftest.py imports, so that plain pytest can run a suite."""

from grader.checking.plugin import install

__all__ = ["install"]
