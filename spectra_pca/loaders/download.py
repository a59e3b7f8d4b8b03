"""Fetching a catalogued file into the user's cache."""

import os
from pathlib import Path

from ..core.messages import SpectraError, quiet_imports


def cache_folder() -> Path:
    with quiet_imports():
        import pooch
    return Path(os.environ.get("SPECTRA_PCA_DATA") or pooch.os_cache("spectra_pca")).expanduser()


def fetch(file: str, url: str, sha256: str) -> Path:
    """Return the cached file, downloading it if it is absent or fails its checksum."""
    with quiet_imports():
        import pooch
        import requests  # noqa: F401  pooch would import it later, with its warning filters

    path = cache_folder() / file
    try:
        pooch.retrieve(url, f"sha256:{sha256}", file, path.parent, progressbar=True)
    except (OSError, ValueError) as error:
        cause = type(error).__name__ if isinstance(error, OSError) else "what arrived fails its checksum"
        damaged = f"{path} fails its checksum. " if path.exists() else ""
        raise SpectraError(
            f"{damaged}Could not download {file} ({cause}). Try again, or fetch {url} yourself and put it at "
            f"{path}. SPECTRA_PCA_DATA names another folder."
        ) from error
    return path
