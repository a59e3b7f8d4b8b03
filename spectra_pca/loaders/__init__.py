"""From catalogue names and files to frames of spectra."""
