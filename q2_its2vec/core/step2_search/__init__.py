"""A read's nearest references, by index and alignment."""
