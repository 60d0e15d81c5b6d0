"""Each engine against the baseline, or against itself in earlier results."""
