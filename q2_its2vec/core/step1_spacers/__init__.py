"""A read's strand, and where its spacers lie."""
