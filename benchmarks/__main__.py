"""Print the tables of docs/benchmarks.md. Run it on an otherwise idle machine."""

import argparse
import tempfile
from pathlib import Path

from . import accuracy, commands, files, main_job, scale, topics
from .harness import HEADER

GROUPS = {
    "curves": main_job.curves,
    "fits": main_job.fits,
    "applying": main_job.applying,
    "files": files.rows,
    "topics": topics.rows,
    "commands": commands.rows,
    "scale": scale.rows,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)} and accuracy; all by default")
parser.add_argument("--match", default="", help="only rows whose job contains this")
arguments = parser.parse_args()

for name in arguments.groups or [*GROUPS, "accuracy"]:
    print(f"\n### {name.capitalize()}\n")
    if name == "accuracy":
        print(*accuracy.tables(), sep="\n")
        continue
    print(HEADER)
    with tempfile.TemporaryDirectory() as folder:
        for row in GROUPS[name](Path(folder)):
            if arguments.match in row.job:
                print(row.measure(), flush=True)
