"""Stage 3. From results and people's decisions to each student's row."""
