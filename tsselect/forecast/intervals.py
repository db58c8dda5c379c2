"""The check of a level."""

from tsselect.forecast.quantiles import Asked

check_level = Asked.of
