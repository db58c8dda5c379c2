"""Sums of forecasts over groups of segments and over time, with quantiles of their own."""
