"""The backtest: folds, metrics, naive forecasts and the verdict. It knows no host library."""
