"""The files in which people label the movements of a take. See docs/motion.md."""
