"""Runs in the worker."""
