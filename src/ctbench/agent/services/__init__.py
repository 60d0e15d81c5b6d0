"""Starts services under an engine: their images, addresses, peers and proof of work."""
