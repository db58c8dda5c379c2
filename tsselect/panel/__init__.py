"""The one in-memory form of the data, and readers into it."""
