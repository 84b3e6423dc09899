"""Everything that touches the world. Imports the engine, never the reverse."""
