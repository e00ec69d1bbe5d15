"""The methods, each of which picks a read's path down the taxonomy."""
