"""From a table on disk to a tidy frame, and back."""
