"""Budget files, and whether each engine holds to their limits."""
