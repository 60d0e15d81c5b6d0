"""What a reader must know beside the figures: defects, platform, comparability and growth."""
