"""The answer of `choose`, `check` and `report`, in words that belong to no format."""
