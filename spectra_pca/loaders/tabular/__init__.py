"""Finding spectra in a grid of cells, whether it came from text, a workbook or a frame."""
