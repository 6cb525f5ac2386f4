"""Questions about a student's own code. Each is a scenario, and its answer is read from what happened."""
