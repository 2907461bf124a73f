"""Which class, how sure, why, and how good the model is."""
