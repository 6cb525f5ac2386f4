"""What a learner does at the terminal: check, watch, read, replay, reset and submit."""
