"""What the lab's commands and checks are built from. You do not need to read or edit anything here."""
