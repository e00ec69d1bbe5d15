"""From a path to a row of the table."""
