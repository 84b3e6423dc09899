"""Tells, while it happens, where a meeting changes subject."""
