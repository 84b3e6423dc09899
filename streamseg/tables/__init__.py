"""Arrays and data frames, as the records that they hold."""
