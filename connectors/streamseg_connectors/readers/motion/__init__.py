"""Readers of sensor and motion capture files. See docs/motion-formats.md."""
