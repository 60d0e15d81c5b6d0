"""Plumbing for the host: outside programs, disk space, progress, text, numbers and units."""
