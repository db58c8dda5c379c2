"""mlforecast as a host."""
