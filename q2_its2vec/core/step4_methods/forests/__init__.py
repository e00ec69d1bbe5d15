"""The papers' methods: forests vote on a read's mean k-mer vector."""
