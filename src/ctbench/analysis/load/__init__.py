"""Turns the runs and tables at every PATH that a user names into one body of evidence."""
