"""Reading saved models, and writing for other programs."""
