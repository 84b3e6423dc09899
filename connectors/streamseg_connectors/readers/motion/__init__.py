"""Readers of sensor and motion capture files. See docs/formats.md."""
