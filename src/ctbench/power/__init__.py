"""Power meters and their logs, and how a log is aligned with a run. See docs/guides/power.md."""
