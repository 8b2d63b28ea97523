"""Time one peer on the workloads: python3 peers.py [-scale FRACTION] cupy|torch|compile|jax|numpy [FILTER].

Prints "peer, group, workload, microseconds per call" as TSV: the median of five batches of
back-to-back calls on the wall clock, each batch ended by a device synchronisation. FILTER is a
regular expression on "group/workload".
"""

import argparse
import functools
import math
import os
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from indexing import INDEXING
from linalg import LINALG
from loops import LOOPS
from workloads import WORKLOADS, Array, Module, Shape, Workload


@dataclass(frozen=True)
class Peer:
    xp: Module
    uniform: Callable[[Shape], Array]
    cast: Callable[[Array, str], Array]
    wait: Callable[[Array], object]
    prepare: Callable[[Callable[..., Array]], Callable[..., Array]] = lambda fn: fn


def cupy_peer() -> Peer:
    import cupy

    return Peer(
        cupy,
        lambda shape: cupy.random.random(shape, dtype="float32"),
        lambda a, dtype: a.astype(dtype),
        lambda _: cupy.cuda.Device().synchronize(),
    )


def torch_peer(compiled: bool) -> Peer:
    import torch

    def prepare(fn: Callable[..., Array]) -> Callable[..., Array]:
        torch.compiler.reset()
        return torch.compile(fn, dynamic=False) if compiled else fn

    return Peer(
        torch,
        lambda shape: torch.rand(shape, device="cuda"),
        lambda a, dtype: a.to(getattr(torch, dtype)),
        lambda _: torch.cuda.synchronize(),
        prepare,
    )


def jax_peer() -> Peer:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    return Peer(
        jax.numpy,
        lambda shape: jax.random.uniform(jax.random.key(1), shape, dtype="float32"),
        lambda a, dtype: a.astype(dtype),
        jax.block_until_ready,
        jax.jit,
    )


def numpy_peer() -> Peer:
    import numpy

    generator = numpy.random.default_rng(1)
    return Peer(
        numpy,
        lambda shape: generator.random(shape, dtype="float32"),
        lambda a, dtype: a.astype(dtype),
        lambda _: None,
    )


def shrink(shapes: list[Shape], fraction: float) -> list[Shape]:
    """Shorten the long axes exactly as inputs.go does."""
    short_axis, small_input = 67, 10000
    if math.prod(shapes[0]) <= small_input:
        return shapes
    factor = fraction ** (1 / sum(n > short_axis for n in shapes[0]))
    return [tuple(max(min(n, short_axis), int(n * factor + 0.5)) for n in shape) for shape in shapes]


def microseconds(peer: Peer, work: Workload, fraction: float) -> float:
    scale, shift = (1, 0.5) if work.dtype.startswith("float") else (100, 0)
    inputs = (peer.cast(peer.uniform(s) * scale + shift, work.dtype) for s in shrink(work.shapes, fraction))
    args = work.derive(peer.xp, *inputs)
    fn = peer.prepare(functools.partial(work.fn, peer.xp))

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            out = fn(*args)
        peer.wait(out)
        return (time.perf_counter() - start) / calls

    batch(2)
    calls = max(1, min(2000, int(0.03 / batch(1))))
    return 1e6 * statistics.median(batch(calls) for _ in range(5))


PEERS: dict[str, tuple[Callable[[], Peer], list[Workload]]] = {
    "cupy": (cupy_peer, WORKLOADS + INDEXING + LINALG + LOOPS),
    "torch": (lambda: torch_peer(False), WORKLOADS + INDEXING),
    "compile": (lambda: torch_peer(True), WORKLOADS),
    "jax": (jax_peer, WORKLOADS),
    "numpy": (numpy_peer, WORKLOADS + INDEXING + LINALG + LOOPS),
}


def report(peer: str, group: str, name: str, pattern: str, measure: Callable[[], float]) -> None:
    """Print one line of TSV, if the pattern picks the workload."""
    if not re.search(pattern, f"{group}/{name}"):
        return
    try:
        figure = f"{measure():.1f}"
    except Exception as error:  # noqa: BLE001 - one peer's failure is a result, not the end
        figure = " ".join(f"failed: {type(error).__name__}: {error}".split())[:200]
    print(peer, group, name, figure, sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-scale", type=float, default=1, help="the share of its elements a large input keeps")
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("filter", nargs="?", default="")
    options = parser.parse_args()
    if not 0 < options.scale <= 1:
        parser.error("-scale must be above 0 and at most 1")
    start, workloads = PEERS[options.peer]
    peer = start()
    for work in workloads:
        measure = functools.partial(microseconds, peer, work, options.scale)
        report(options.peer, work.group, work.name, options.filter, measure)


if __name__ == "__main__":
    main()
