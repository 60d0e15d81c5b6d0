"""The one-page report: `first_screen` lays out its top, and `sections` lists all below that."""
