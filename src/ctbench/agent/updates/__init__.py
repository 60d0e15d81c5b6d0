"""Updates: the releases, each engine's method of getting one, and power cuts in the middle."""
