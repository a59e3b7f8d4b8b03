"""The command line: a thin layer that imports the heavy libraries only once a command runs."""

import gc
import logging
import sys

from ..core.messages import LOG, SpectraError, printable
from . import bases, files, recovery, topics
from .app import app

__all__ = ["app", "bases", "files", "main", "program", "recovery", "topics"]


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run one command. A user's mistake gives one message and exit status 1."""
    handler = _Notes()
    LOG.addHandler(handler)
    try:
        app(arguments, prog_name="spectra-pca")
    except (SpectraError, OSError) as error:
        print(f"Error: {printable(error)}", file=sys.stderr)
        sys.exit(1)
    finally:
        LOG.removeHandler(handler)


def program() -> None:
    """Run as a process of its own, which spends a fifth of a short command collecting garbage unless told not to."""
    gc.set_threshold(200_000)
    try:
        main()
    finally:
        gc.freeze()
