"""The command line, as whole processes."""

from pathlib import Path

import sklearn.datasets

import spectra_pca as sp

from .harness import Process, Row, cli, mixtures, munsell, size
from .main_job import SCRIPT

PEERS = Path(__file__).parent / "peers"


def rows(folder):
    out = ("-o", folder / "out.csv", "--force")
    for frame in (munsell(), mixtures(munsell(), 100_000)):
        table, colours = folder / f"{len(frame)}.csv", folder / f"xyz{len(frame)}.csv"
        frame.to_csv(table, float_format="%.6f")
        sp.to_xyz(frame[:10_000]).to_csv(colours)
        sp.fit(frame, 6).save(f"{table}.h5")
        jobs = {
            "fit": ((table, "-n", 6, "-o", folder / "out.h5", "--force"), "pandas, scikit-learn, h5py"),
            "errors": ((table, "--kind", "reflectance"), SCRIPT),
            "reconstruct": ((f"{table}.h5", table, *out), "pandas, h5py"),
            "convert": ((table, *out), "pandas"),
            "cluster": ((table, "-k", 8), "pandas, scikit-learn"),
            "recover": ((colours, *out), "pandas, Otsu 2018"),
        }
        for name, (arguments, peer_name) in jobs.items():
            script = [PEERS / "scripts.py", name, colours if name == "recover" else table, folder / "peer"]
            peer = Process([PEERS / "curve.py", table] if name == "errors" else script)
            what = f"{min(len(frame), 10_000):,} colours" if name == "recover" else size(frame)
            yield Row(f"`{name}`, {what}", cli(name, *arguments), peer_name, peer)

    page = ("-o", folder / "page", "--force")
    small, large = (folder / f"{count}.csv" for count in (len(munsell()), 100_000))
    photo = Path(sklearn.datasets.__file__).parent / "images/china.jpg"
    # These have no peer. Their floor is loading the libraries that they stand on.
    floor = Process(["-c", "import pandas, colour, matplotlib.figure"])
    for job, arguments in {
        "`report`, 1,269 × 81": ("report", small, "--kind", "reflectance", *page),
        "`report`, 100,000 × 81": ("report", large, "--kind", "reflectance", *page),
        "`compare`, 1,269 × 81": ("compare", small, "--kind", "reflectance"),
        "`compare-recoveries`, 1,269 × 81": ("compare-recoveries", small),
        "`metamers`": ("metamers", "20:21:22", f"{small}.h5", *page),
        "`judd1964`": ("judd1964", *page),
        "`image`, 427 × 640": ("image", photo, *page),
    }.items():
        yield Row(job, cli(*arguments), "limit: the imports", floor)
    for arguments in (["datasets"], ["info", small]):
        yield Row(f"`{arguments[0]}`", cli(*arguments), "limit: importing pandas", Process(["-c", "import pandas"]))
