"""Tables as text, for spreadsheets and for people."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..core.grid import Array
from ..core.messages import quiet_imports
from ..core.spreadsheet import defuse


def csv_text(table: pd.DataFrame) -> str:
    """Return CSV at full precision, in which no text can run as a formula."""
    safe = table.rename(index=defuse, columns=defuse)
    for place, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            safe.isetitem(place, safe.iloc[:, place].map(defuse).array)
    # Python's own repr, whatever NumPy's print options: colour-science cuts those to 12 digits.
    return safe.to_csv(float_format=float.__repr__, lineterminator="\n")


def write_csv(labels: pd.DataFrame, header: list[str], values: Array, path: Path) -> None:
    """Write a large table of numbers after its columns of labels. Arrow does so exactly, and several times faster."""
    with quiet_imports():
        import pyarrow as pa
        import pyarrow.csv as arrow

    def column(cells: Any) -> Any:
        return pa.array(cells if cells.dtype.kind in "fiu" else [defuse(str(cell)) for cell in cells])

    columns = [*(column(cells.to_numpy()) for _, cells in labels.items()), *map(column, values.T)]
    table = pa.table(columns, names=[str(place) for place in range(len(columns))])
    with path.open("wb") as file:
        file.write(csv_text(pd.DataFrame(columns=[*labels.columns, *header])).split(",", 1)[1].encode())
        arrow.write_csv(table, file, arrow.WriteOptions(include_header=False))


def cell(value: Any, column: Any = "") -> str:
    """Round a value for reading; fractions that crowd towards 1 keep more digits."""
    if not isinstance(value, float):
        return str(value)
    if value != value:
        return "–"
    if str(column).lower().startswith(("gfc", "variance")) or column in ("x", "y"):
        return f"{value:.5f}"
    if column in ("M1", "M2") or str(column).startswith("Judd"):
        return f"{value:.3f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:#.3g}".rstrip(".")


def brief(curve: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of an error curve that fit on a page or a terminal."""
    return curve.filter(regex="components|numbers|variance|rmse_(mean|p95)|gfc_(mean|p05)|delta_e_(mean|p95|max)")
