"""The mistakes of part two, a module for each step, in the form of tests/mistakes.py."""
