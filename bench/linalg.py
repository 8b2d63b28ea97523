"""Products, factorisations and Fourier transforms, each small and large, for CuPy or NumPy."""

from collections.abc import Callable
from typing import Any

from workloads import Array, Module, Shape, Workload


def positive_definite(xp: Module, a: Array, *others: Array) -> list[Array]:
    return [a + a.T + len(a) * xp.eye(len(a)), *others]


def as_complex(xp: Module, real: Array, imaginary: Array) -> list[Array]:
    return [(real + 1j * imaginary).astype("complex64")]


def both(
    name: str, small: list[Shape], large: list[Shape], fn: Callable[..., Array], **how: Any
) -> list[Workload]:
    return [
        Workload("linalg", f"{name}_small", small, fn, **how),
        Workload("linalg", f"{name}_large", large, fn, **how),
    ]


SMALL, LARGE = (64, 64), (4096, 4096)
DEFINITE = {"dtype": "float64", "derive": positive_definite}

LINALG = [
    *both("batched_matmul", [(1024, 16, 16)] * 2, [(64, 512, 512)] * 2, lambda xp, a, b: a @ b),
    *both("solve", [SMALL, (64,)], [LARGE, (4096,)], lambda xp, a, b: xp.linalg.solve(a, b), **DEFINITE),
    *both("cholesky", [SMALL], [LARGE], lambda xp, a: xp.linalg.cholesky(a), **DEFINITE),
    *both("svd", [SMALL], [(1024, 1024)], lambda xp, a: xp.linalg.svd(a), dtype="float64"),
    *both("eigh", [SMALL], [(2048, 2048)], lambda xp, a: xp.linalg.eigh(a), **DEFINITE),
    *both("fft", [(1024,)] * 2, [(1 << 24,)] * 2, lambda xp, a: xp.fft.fft(a), derive=as_complex),
    *both("fft2", [SMALL] * 2, [LARGE] * 2, lambda xp, a: xp.fft.fft2(a), derive=as_complex),
]
