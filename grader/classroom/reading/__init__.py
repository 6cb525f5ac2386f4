"""Stage 1. Reads the download, the course file, the gradebook, review sheets and times."""
