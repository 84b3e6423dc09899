"""Many streams at once, kept on disk so that nothing is lost. It knows no transport."""
