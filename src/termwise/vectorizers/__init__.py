"""How documents and dicts become matrices: the estimators."""
