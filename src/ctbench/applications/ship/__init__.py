"""The Yocto layer that `ctbench ship` writes. docs/ship.md describes it."""
