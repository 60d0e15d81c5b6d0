"""Boots cards in QEMU until their plans end."""
