"""The default method: hits propose taxa, and a network gives each a probability."""
