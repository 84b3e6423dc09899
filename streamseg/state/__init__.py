"""A segmenter's saved state: its schema, the checks of what is loaded, and the earlier formats."""
