"""Calls a kernel on NumPy arrays. Build it once, and ship the library beside this file:

lanepack build pixels.c -o libpixels.so && python3 pixels.py
"""

import ctypes
from pathlib import Path

import numpy as np
from numpy.ctypeslib import load_library, ndpointer
from numpy.typing import NDArray

LIBRARY = load_library("libpixels", Path(__file__).parent)
LIBRARY.unpack_pixels.restype = None
LIBRARY.unpack_pixels.argtypes = [
    ndpointer(np.uint8, flags="C_CONTIGUOUS"),
    ctypes.c_size_t,
    ndpointer(np.uint16, flags=("C_CONTIGUOUS", "WRITEABLE")),
]


def unpack_pixels(packed: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """The whole 12-bit pixels that the bytes hold."""
    pixels = np.empty(packed.size * 8 // 12, np.uint16)
    LIBRARY.unpack_pixels(packed, pixels.size, pixels)
    return pixels


def main() -> None:
    packed = np.random.default_rng(1).integers(0, 256, 3 * 1001, dtype=np.uint8)
    expected = np.unpackbits(packed, bitorder="little").reshape(-1, 12) @ (1 << np.arange(12))
    np.testing.assert_array_equal(unpack_pixels(packed), expected)
    print(f"each of {expected.size} pixels matches the reference")


if __name__ == "__main__":
    main()
