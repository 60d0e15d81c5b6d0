"""Turns results and samples tables into verdicts. pyproject.toml has its folders' order."""
