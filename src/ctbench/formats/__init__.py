"""The files that the device and the host exchange. Standard library only."""

import ctbench._moved  # noqa: F401
