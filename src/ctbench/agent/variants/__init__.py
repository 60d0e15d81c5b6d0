"""Puts a variant into effect for one boot, and proves that it is."""
