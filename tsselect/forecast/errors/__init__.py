"""The size and shape of errors that were made out of time, and so the quantiles of a forecast."""
