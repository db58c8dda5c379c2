"""The models of statsforecast."""
