"""Means of boots, their intervals, and the reasons why a figure gets no verdict."""
