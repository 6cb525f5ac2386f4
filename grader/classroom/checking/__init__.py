"""Stage 2. Runs the checks and the trial on each different submission."""
