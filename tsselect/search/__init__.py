"""From candidates to a plan, and from a plan to forecasts."""
