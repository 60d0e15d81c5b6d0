"""The selector: the first process of a card with several engines, which picks the next root."""
