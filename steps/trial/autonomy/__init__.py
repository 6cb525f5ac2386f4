"""The trial of part three. Each step brings its troubles in its own troubles.py."""
