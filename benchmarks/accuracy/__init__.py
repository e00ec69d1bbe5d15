"""Right and wrong names, beside those of other classifiers."""
