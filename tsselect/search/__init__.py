"""From the data to a plan: candidates, a reference level, and a selector."""
