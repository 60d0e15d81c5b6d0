"""Runs on the device: follows the plan and records what it measures. Standard library only."""
