"""Reading photographs at their full depth, the right way up."""

from typing import Any

import numpy as np

from ..core.files import PathLike, reading, resolved
from ..core.grid import Array
from ..core.messages import quiet_imports

PHOTO = rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8|BM....\0\0\0\0|RIFF....WEBP"
_ORIENTATION = 274  # EXIF
# For each orientation: whether to mirror left to right, and then the quarter turns anticlockwise
_UPRIGHT = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}


def read_photo(path: PathLike) -> tuple[Array, Array]:
    """Return the encoded pixels (rows, columns, 3) as uint8 or uint16, and which are not wholly transparent."""
    with quiet_imports():
        from PIL import Image, ImageOps

    with reading(path, "an image"), Image.open(resolved(path)) as image:
        if ";16" not in str([tile[3] for tile in image.tile]) or image.format not in ("PNG", "TIFF"):
            pixels: Any = np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))
            return pixels[..., :3], pixels[..., 3] > 0
        # Pillow would cut 16-bit colour to 8 bits.
        with quiet_imports():
            import imagecodecs
        decode = imagecodecs.png_decode if image.format == "PNG" else imagecodecs.tiff_decode
        pixels = np.atleast_3d(decode(resolved(path).read_bytes()))
        mirror, turns = _UPRIGHT.get(image.getexif().get(_ORIENTATION, 1), (False, 0))
    pixels = np.rot90(pixels[:, ::-1] if mirror else pixels, turns)
    opaque = pixels[..., -1] > 0 if pixels.shape[2] in (2, 4) else np.ones(pixels.shape[:2], bool)
    return pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., [0, 0, 0]], opaque
