"""The Yocto layer that `ctbench ship` writes. docs/guides/ship.md describes it."""
