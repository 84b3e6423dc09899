"""Several sensors with their own rates, as one stream of frames. See docs/motion.md."""
