"""Linear models of daylight and reflectance spectra.

>>> import spectra_pca as sp
>>> chips = sp.load("cie2017")
>>> basis = sp.fit(chips, 6)
>>> basis.approximate(chips).shape
(99, 81)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.messages import SpectraError as SpectraError
from .core.messages import quiet_imports as _quiet_imports

if TYPE_CHECKING:
    from spectra_pca.basis.bootstrap import Uncertainty as Uncertainty
    from spectra_pca.basis.bootstrap import bootstrap as bootstrap
    from spectra_pca.basis.clusters import Clusters as Clusters
    from spectra_pca.basis.clusters import cluster as cluster
    from spectra_pca.basis.clusters import cluster_curve as cluster_curve
    from spectra_pca.core.cube import Cube as Cube
    from spectra_pca.estimator import SpectralPCA as SpectralPCA
    from spectra_pca.imaging.compression import compress as compress
    from spectra_pca.imaging.compression import restore as restore
    from spectra_pca.imaging.photograph import PixelPCA as PixelPCA
    from spectra_pca.imaging.photograph import image_pca as image_pca
    from spectra_pca.loaders.objects import to_colour as to_colour
    from spectra_pca.loaders.streams import load_cube as load_cube
    from spectra_pca.loaders.streams import stream as stream
    from spectra_pca.reconstruction.comparison import compare_bases as compare_bases
    from spectra_pca.reconstruction.comparison import compare_methods as compare_methods
    from spectra_pca.reconstruction.comparison import cosines as cosines
    from spectra_pca.reconstruction.comparison import principal_angles as principal_angles
    from spectra_pca.recovery.evaluation import compare_recoveries as compare_recoveries
    from spectra_pca.recovery.evaluation import sensor_curve as sensor_curve
    from spectra_pca.recovery.front import Recovery as Recovery
    from spectra_pca.recovery.front import fit_recovery as fit_recovery
    from spectra_pca.recovery.front import load_recovery as load_recovery
    from spectra_pca.recovery.front import recover as recover
    from spectra_pca.recovery.metamers import MetamerSet as MetamerSet
    from spectra_pca.recovery.metamers import metamer_set as metamer_set
    from spectra_pca.reports.images import image_report as image_report
    from spectra_pca.reports.judd import judd_report as judd_report
    from spectra_pca.storage.writers import save as save

    from . import daylight as daylight
    from . import plot as plot
    from .basis.fitting import fit as fit
    from .basis.front import Basis as Basis
    from .basis.loading import load_basis as load_basis
    from .colorimetry.tristimulus import to_xyz as to_xyz
    from .core.resampling import resample as resample
    from .loaders.catalogue import datasets as datasets
    from .loaders.front import load as load
    from .loaders.metadata import metadata as metadata
    from .reconstruction.curve import error_curve as error_curve
    from .reconstruction.measures import errors as errors
    from .reconstruction.targets import components_needed as components_needed
    from .reports.main_job import report as report

__version__ = "0.1.0"

# Each name is imported on first use, so that the command line starts at once.
_SUBPACKAGES = ("daylight", "plot")
_HOMES = {
    "Basis": "basis.front",
    "Clusters": "basis.clusters",
    "Cube": "core.cube",
    "MetamerSet": "recovery.metamers",
    "PixelPCA": "imaging.photograph",
    "Recovery": "recovery.front",
    "SpectralPCA": "estimator",
    "Uncertainty": "basis.bootstrap",
    "bootstrap": "basis.bootstrap",
    "cluster": "basis.clusters",
    "cluster_curve": "basis.clusters",
    "compare_bases": "reconstruction.comparison",
    "compare_methods": "reconstruction.comparison",
    "compare_recoveries": "recovery.evaluation",
    "components_needed": "reconstruction.targets",
    "compress": "imaging.compression",
    "cosines": "reconstruction.comparison",
    "datasets": "loaders.catalogue",
    "error_curve": "reconstruction.curve",
    "errors": "reconstruction.measures",
    "fit": "basis.fitting",
    "fit_recovery": "recovery.front",
    "image_pca": "imaging.photograph",
    "image_report": "reports.images",
    "judd_report": "reports.judd",
    "load": "loaders.front",
    "load_basis": "basis.loading",
    "load_cube": "loaders.streams",
    "load_recovery": "recovery.front",
    "metadata": "loaders.metadata",
    "metamer_set": "recovery.metamers",
    "principal_angles": "reconstruction.comparison",
    "recover": "recovery.front",
    "report": "reports.main_job",
    "resample": "core.resampling",
    "restore": "imaging.compression",
    "save": "storage.writers",
    "sensor_curve": "recovery.evaluation",
    "stream": "loaders.streams",
    "to_colour": "loaders.objects",
    "to_xyz": "colorimetry.tristimulus",
}
__all__ = ["SpectraError", *_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with _quiet_imports():
        module = import_module(f"{__name__}.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
