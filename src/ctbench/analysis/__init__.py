"""Turns results and samples tables into verdicts. Its folders import downwards only."""
