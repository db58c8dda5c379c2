"""Whether a fitted forecaster can still be trusted."""
