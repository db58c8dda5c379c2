"""From a plan to forecasts: the model, its errors, and what is done with them."""
