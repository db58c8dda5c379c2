"""ETNA as a host."""
