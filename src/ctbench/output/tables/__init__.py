"""Figures as rows of text. The terminal, Markdown and the report each lay them out."""
