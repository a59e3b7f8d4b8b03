"""From spectra to colours and colour differences."""
