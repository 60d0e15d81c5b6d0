"""Boots cards in QEMU until their plans end."""

import ctbench._moved  # noqa: F401
