"""The files of one take, a sensor each, as one recording whose frames are joined by time."""
