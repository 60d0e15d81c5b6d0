"""Reads every PATH that a user names into one body of evidence."""
