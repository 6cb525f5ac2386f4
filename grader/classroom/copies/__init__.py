"""Finds work that is like the answer key or like other work. It changes no score."""
