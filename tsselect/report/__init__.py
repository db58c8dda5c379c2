"""Plots and pages, drawn from plain tables. Imports nothing else of tsselect."""
