"""The output folder, and the files in it that a later run reads."""
