"""Which engines fit a budget, and which of those is best."""
