"""`classify-samples` beside Kraken 2 and minimap2, on simulated samples of real strains."""
