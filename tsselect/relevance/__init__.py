"""Tables of segments x features: where there is evidence, and how relevant each feature is."""
