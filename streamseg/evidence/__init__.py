"""How well an observation fits a segment, or how much it sounds like a start: one file a source."""
