"""The arms that `compare` adds itself."""

BASELINE = "all features"  # the forecaster as it was given, which may select features of its own
SCRAMBLED = "scrambled target"
