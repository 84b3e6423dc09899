"""Times in the lines of a transcript."""

from streamseg_connectors.intake.times import Clock, whole_number

__all__ = ["CLOCK", "Clock", "whole_number"]

# A clock time, for the patterns of readers that must find one in a line.
CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?(?: ?[AaPp][Mm]\b)?"
