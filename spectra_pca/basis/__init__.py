"""From spectra to a mean and vectors."""
