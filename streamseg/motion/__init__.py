"""From sensor frames to what the evidence weighs: channels, clock, faults, body, blocks, measures, codes."""
