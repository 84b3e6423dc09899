"""Runs many streams durably from a state folder. It knows no transport."""
