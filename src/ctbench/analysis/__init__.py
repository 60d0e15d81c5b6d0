"""From results and samples tables to verdicts: sources -> evidence -> comparison -> output."""
