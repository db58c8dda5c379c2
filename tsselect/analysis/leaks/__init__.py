"""Features that know what a forecast cannot."""
