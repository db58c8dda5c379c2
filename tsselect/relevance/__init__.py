"""Segment x feature relevance tables."""
