"""Writes the files that the tests read, with NumPy 2: python write_files.py [FOLDER]"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

DTYPES = ["bool", "float16", "float32", "float64", "complex64", "complex128"]
DTYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def sample(dtype: str) -> Any:
    """The tests make the same array."""
    values: Any = np.arange(24).reshape(2, 3, 4) * 5
    return (values * (1 + 2j) if dtype.startswith("complex") else values).astype(dtype)


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    layouts = {}
    for dtype in DTYPES:
        for name, order in (("little", "<"), ("big", ">")):
            x = sample(dtype)
            x = x.astype(x.dtype.newbyteorder(order))
            layouts[f"{dtype} {name} C"] = x
            layouts[f"{dtype} {name} Fortran"] = np.asfortranarray(x)
    np.savez_compressed(folder / "layouts.npz", **layouts)

    odd: dict[str, Any] = {"scalar": np.float32(1.5), "empty": np.zeros((0, 3), ">i2")}
    odd |= {"../größe": np.arange(3), "loose bools": np.array([0, 1, 2, 255], np.uint8).view(bool)}
    np.savez(folder / "odd.npz", **odd)

    foreign: dict[str, Any] = {
        "object": np.array([None]),
        "string": np.array(["a"]),
        "byte string": np.array([b"a"]),
        "structured": np.zeros(1, [("x", "f4"), ("y", "i4", (2,))]),
        "datetime": np.zeros(1, "M8[s]"),
        "fine": np.arange(2),
    }
    np.savez_compressed(folder / "foreign.npz", **foreign)

    for major in (1, 2, 3):
        with open(folder / f"version{major}.npy", "wb") as file:
            np.lib.format.write_array(file, sample("float32"), (major, 0))


if __name__ == "__main__":
    main()
