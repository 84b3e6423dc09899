"""Records to observations: words, their place on the stream, and what a stretch is about."""
