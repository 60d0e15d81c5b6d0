"""One module per kind of figure. Each draws on a `canvas.blank` and returns a Figure."""
