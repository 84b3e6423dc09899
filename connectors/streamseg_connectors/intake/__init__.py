"""Messages in, events and refusals out, for every connector alike. Still no I/O."""
