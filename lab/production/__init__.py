"""Part two, steps 21 to 29: a file for each step. You edit these, and lab/assistant.py runs them."""
