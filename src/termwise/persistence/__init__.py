"""How a fitted estimator is saved, loaded and converted."""
