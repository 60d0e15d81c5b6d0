"""A service in each engine's own terms, and the files that start a stack at boot.

The drivers start their containers with these options. `files.py` puts the same options into
the units that the `boot` suite installs and `ctbench ship` hands over.
"""
