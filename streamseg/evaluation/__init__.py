"""Scores and simulators."""
