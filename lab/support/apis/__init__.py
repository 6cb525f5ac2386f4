"""A module for each API that the fake server speaks."""
