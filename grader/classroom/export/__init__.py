"""Stage 4. Makes the pages, the sheets and the files for the LMS from the record."""
