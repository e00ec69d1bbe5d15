"""What only a fit runs."""
