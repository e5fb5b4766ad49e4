"""Rating scenes: the booth, practice, the examples, and one's own past votes."""
