"""Measures somebody's own system, on the device, and leaves it as it was. Standard library only.

`rpc` answers the host. `supervisor` takes the engines in turn, and runs `measuring` for each.
"""
