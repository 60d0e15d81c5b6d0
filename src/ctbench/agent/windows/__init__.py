"""Watches the whole system for a window of time, once it has settled."""
