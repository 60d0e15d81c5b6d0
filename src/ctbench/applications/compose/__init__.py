"""Makes a compose file into a stack: services, their images in layers, and their files."""
