"""ETNA adapters over the selectors."""
