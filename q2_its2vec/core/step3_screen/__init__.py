"""Reads that no method should name in full."""
