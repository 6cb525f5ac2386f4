"""For whoever sets a course: copies of it for others to use, and proof that it is sound."""
