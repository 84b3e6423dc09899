"""Rows of cells to channels and times, for files and for devices' messages alike."""
