"""Samples tables and benchmark tools' saved output, as sources of samples."""
