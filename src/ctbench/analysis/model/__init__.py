"""What all analysis works on: runs, samples, metrics and notices."""
