"""Offline models, which see a whole corpus at once."""
