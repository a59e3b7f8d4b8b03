"""Writing files without ever losing one, and finding those that ship with the package."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .messages import SpectraError

PathLike = str | os.PathLike[str]


def packaged(name: str) -> Path:
    """Return a file of `datasets/`, which is inside an installed package and beside a checked-out one."""
    package = Path(__file__).parents[1]
    installed = package / "_datasets"
    return (installed if installed.is_dir() else package.parent / "datasets") / name


def resolved(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def require_writable(path: PathLike, *, overwrite: bool, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse to replace an input, or any other file unless asked. Return where the bytes will go."""
    target = resolved(path)
    if not target.exists():
        return target
    if any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise SpectraError(f"{path} is an input, and an output never replaces one. Choose another name.")
    if not target.is_file():
        raise SpectraError(f"{path} is a folder or a device. Give the name of a file.")
    if not overwrite:
        raise SpectraError(f"{path} exists. Choose another name, or pass overwrite=True (--force).")
    return target


@contextmanager
def atomic(path: PathLike, *, overwrite: bool, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` in one step, once it is whole and on disk."""
    target = require_writable(path, overwrite=overwrite, inputs=inputs)
    scratch = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, scratch)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            # Another process may have made the file in the meantime.
            scratch.replace(require_writable(path, overwrite=overwrite))
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SpectraError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def reading(path: PathLike, form: str) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is parsed."""
    try:
        yield
    except SpectraError as error:
        if str(path) in str(error):
            raise
        raise SpectraError(f"{path}: {error}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise SpectraError(f"Cannot open {path}: {os.strerror(error.errno or 0)}.") from None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Parsers meet damage with every type of exception, and Rust's with a panic.
        raise SpectraError(
            f"{path} cannot be read as {form} ({error!s:.200}). It may be of another kind, truncated or damaged."
        ) from error
