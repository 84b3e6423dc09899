"""Live frames from a rig, with no broker: LSL, OSC and serial ports. See docs/motion.md."""
