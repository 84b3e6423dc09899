"""Events and scores as text."""
