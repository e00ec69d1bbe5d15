"""From a sample's raw reads to counts of taxa, starting at `sample.py`."""
