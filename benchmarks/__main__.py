"""Print the tables of docs/benchmarks.md. Run it on an otherwise idle machine."""

import argparse
import tempfile
from pathlib import Path

from . import files, main_job, topics
from .harness import HEADER

GROUPS = {"curves": main_job.curves, "fits": main_job.fits, "files": files.rows, "topics": topics.rows}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
parser.add_argument("--match", default="", help="only rows whose job contains this")
arguments = parser.parse_args()

for name in arguments.groups or GROUPS:
    print(f"\n### {name.capitalize()}\n\n{HEADER}")
    with tempfile.TemporaryDirectory() as folder:
        for row in GROUPS[name](Path(folder)):
            if arguments.match in row.job:
                print(row.measure(), flush=True)
