"""Features computed from a forecast's origin, the reference level, and the plan that holds both."""
