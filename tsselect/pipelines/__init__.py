"""Whole ETNA pipelines: comparing, pruning, and a ready-made feature recipe."""
