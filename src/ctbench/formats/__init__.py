"""The files that the device and the host exchange. Standard library only."""
