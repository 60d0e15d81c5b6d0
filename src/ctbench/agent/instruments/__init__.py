"""Reads or sets one property of the system each: memory, CPU time, flash, clocks and power."""
