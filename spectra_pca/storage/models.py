"""Opening saved models."""

from ..basis.linear import Basis
from ..core import hdf5
from ..core.files import PathLike, reading
from ..core.messages import SpectraError


def load_basis(path: PathLike) -> Basis:
    """Read what `Basis.save` wrote. Any stored scores are in the result's ``scores``.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.fit(sp.load("colorchecker"), 4).save("chips.h5")
    >>> sp.load_basis("chips.h5").n_components
    4
    """
    record = hdf5.read(path)
    with reading(path, "a basis"):
        if "vectors" not in record.arrays:
            raise SpectraError(f"This file holds {record.attrs.get('content')} and no vectors. Give a saved basis.")
        return Basis.from_record(record)
