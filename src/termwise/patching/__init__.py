"""Running scikit-learn's own feature extraction on this engine, with exactly its results."""
