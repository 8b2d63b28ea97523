"""The inner loops of the programs in examples/, for CuPy or NumPy."""

import numpy
from indexing import top_k
from workloads import Array, Module, Workload

STEPS = 10


def poisson(xp: Module, u: Array) -> Array:
    g = xp.pad(u, 1)
    return 4 * u - g[:-2, 1:-1] - g[2:, 1:-1] - g[1:-1, :-2] - g[1:-1, 2:]


def conjugate_gradients(xp: Module, b: Array) -> Array:
    x, r, p = xp.zeros_like(b), b.copy(), b.copy()
    rr = float((r * r).sum())
    for _ in range(STEPS):
        ap = poisson(xp, p)
        alpha = rr / (p * ap).sum()
        x += alpha * p
        r -= alpha * ap
        previous, rr = rr, float((r * r).sum())
        p = r + rr / previous * p
    return x


def heat(xp: Module, start: Array) -> Array:
    u, spare = start.copy(), start.copy()
    for _ in range(STEPS):
        centre = u[1:-1, 1:-1]
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        spare[1:-1, 1:-1] = centre + (around - 4 * centre) * 0.2
        u, spare = spare, u
    return u


def with_labels(xp: Module, points: Array, centroids: Array) -> list[Array]:
    return [points, centroids, xp.full(len(points), -1, dtype="int64")]


def kmeans(xp: Module, points: Array, centroids: Array, previous: Array) -> Array:
    labels = xp.square(points[:, None] - centroids).sum(axis=2).argmin(axis=1)
    changed = bool((labels != previous).any())
    sums = xp.zeros_like(centroids)
    xp.add.at(sums, labels, points)
    sizes = xp.bincount(labels, minlength=len(centroids))[:, None]
    return xp.where(sizes > 0, sums / sizes, centroids), changed


def monte_carlo(xp: Module, like: Array) -> tuple[float, float]:
    # NumPy's normal has no dtype, so there the draws are float64.
    single = {"dtype": xp.float32} if xp.__name__ == "cupy" else {}
    growth = xp.exp(xp.random.normal(0.015, 0.245, like.shape, **single))
    payoffs = (xp.maximum(growth * 100 - 105, 0) * 0.956).astype("float64")
    return float(payoffs.mean()), float(xp.square(payoffs).mean())


def normalized(xp: Module, x: Array) -> Array:
    return x / xp.linalg.norm(x, axis=-1, keepdims=True)


def on_host(a: Array) -> Array:
    return a if isinstance(a, numpy.ndarray) else a.get()


def index_and_query(xp: Module, embeddings: Array, query: Array) -> list[Array]:
    return [normalized(xp, embeddings), on_host(query)]


def search(xp: Module, index: Array, query: Array) -> list[Array]:
    return [on_host(a) for a in top_k(xp, index @ normalized(xp, xp.asarray(query)), 10)]


LOOPS = [
    Workload("example", "cg", [(200, 200)], conjugate_gradients, "float64"),
    Workload("example", "heat", [(384, 384)], heat, "float64"),
    Workload("example", "kmeans", [(1_000_000, 8), (16, 8)], kmeans, "float64", with_labels),
    Workload("example", "montecarlo", [(100_000_000,)], monte_carlo),
    Workload("example", "search", [(200_000, 64), (64,)], search, derive=index_and_query),
]
