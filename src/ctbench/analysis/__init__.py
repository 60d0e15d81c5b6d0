"""From results and samples tables to verdicts: sources -> evidence -> comparison -> output."""

import ctbench._moved  # noqa: F401
