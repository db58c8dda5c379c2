"""Questions about features that select nothing: significance, profile, relevance plots."""
