"""What occasions and known inputs do to the target. Features and models see the history without it."""
