"""Indexing, sorting and random workloads, each through the best call that a peer has for it."""

from collections.abc import Callable

from workloads import Array, Module, N, Workload

TOP_COUNT = 32


def positions(xp: Module, u: Array, n: int) -> Array:
    """Spread an input over the integers from 0 up to n."""
    spread = (u - 0.5) * n
    return (spread.long() if xp.__name__ == "torch" else spread.astype("int64")) % n


def with_row_indices(xp: Module, a: Array, u: Array) -> list[Array]:
    return [a, positions(xp, u, len(a))]


def in_bins(bins: int) -> Callable[..., list[Array]]:
    return lambda xp, u: [positions(xp, u, bins)]


def gather_rows(xp: Module, a: Array, rows: Array) -> Array:
    return xp.index_select(a, 0, rows) if xp.__name__ == "torch" else xp.take(a, rows, axis=0)


def top_k(xp: Module, a: Array, k: int = TOP_COUNT) -> Array:
    """The largest values along the last axis, largest first, and their indices."""
    if xp.__name__ == "torch":
        return xp.topk(a, k)
    unordered = xp.argpartition(-a, k - 1, axis=-1)[..., :k]
    values = xp.take_along_axis(a, unordered, axis=-1)
    order = xp.argsort(-values, axis=-1)
    return xp.take_along_axis(values, order, axis=-1), xp.take_along_axis(unordered, order, axis=-1)


def normal(xp: Module, like: Array) -> Array:
    if xp.__name__ == "torch":
        return xp.randn_like(like)
    generator = xp.random if xp.__name__ == "cupy" else xp.random.default_rng()
    return generator.standard_normal(like.shape, dtype=xp.float32)


INDEXING = [
    Workload(
        "index", "gather_elements", [(1 << 26,), (1 << 24,)], lambda xp, a, i: a[i], derive=with_row_indices
    ),
    Workload("index", "gather_rows", [(1 << 21, 64), (1 << 21,)], gather_rows, derive=with_row_indices),
    Workload("index", "mask", [(1 << 26,)], lambda xp, a: a[a > 1]),
    Workload("index", "bincount_few", [(1 << 25,)], lambda xp, a: xp.bincount(a), derive=in_bins(16)),
    Workload("index", "bincount_many", [(1 << 25,)], lambda xp, a: xp.bincount(a), derive=in_bins(1 << 20)),
    Workload("index", "argsort_rows", [(16384, 1024)], lambda xp, a: xp.argsort(a)),
    Workload("index", "top_k", [(1 << 24,)], top_k),
    Workload("index", "top_k_rows", [(2048, 16384)], top_k),
    Workload("index", "normal", [N], normal),
]
