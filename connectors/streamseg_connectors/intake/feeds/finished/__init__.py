"""Finished transcripts. Each module finds the words or segments, and `transcript` makes the utterances."""
