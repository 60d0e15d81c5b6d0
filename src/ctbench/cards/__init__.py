"""SD cards and card images: their partitions and files, reading results and writing plans."""
