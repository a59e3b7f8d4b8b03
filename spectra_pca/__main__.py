"""Run the command line as ``python -m spectra_pca``."""

from .cli import program

if __name__ == "__main__":
    program()
