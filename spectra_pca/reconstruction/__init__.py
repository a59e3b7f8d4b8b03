"""How well a basis rebuilds spectra."""
