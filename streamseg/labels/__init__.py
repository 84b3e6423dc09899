"""Labels for the particles: an agenda's items or an ordered model's topics, and their likelihoods."""
