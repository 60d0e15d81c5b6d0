"""The answer of `choose`, `check` and `report`, in sentences and tables that no format owns."""
