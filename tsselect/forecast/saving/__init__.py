"""A fitted forecaster as one zip file of plain data."""
