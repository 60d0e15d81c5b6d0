"""Reads a power meter's log, however its program wrote it."""
