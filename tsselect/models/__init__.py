"""Design matrices, the default booster, users' estimators, and folds in time."""
