"""Time one peer on the workloads: python3 peers.py cupy|torch|compile|jax [FILTER].

Prints "peer, group, workload, microseconds per call" as TSV: the median of five batches of
back-to-back calls on the wall clock, each batch ended by a device synchronisation. FILTER is a
regular expression on "group/workload".
"""

import functools
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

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


def microseconds(peer: Peer, work: Workload) -> float:
    scale, shift = (1, 0.5) if work.dtype.startswith("float") else (100, 0)
    args = [peer.cast(peer.uniform(s) * scale + shift, work.dtype) for s in work.shapes]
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


PEERS: dict[str, Callable[[], Peer]] = {
    "cupy": cupy_peer,
    "torch": lambda: torch_peer(False),
    "compile": lambda: torch_peer(True),
    "jax": jax_peer,
}


def report(peer: str, group: str, name: str, pattern: str, measure: Callable[[], float]) -> None:
    """Print one line of TSV, if the pattern picks the workload."""
    if not re.search(pattern, f"{group}/{name}"):
        return
    try:
        figure = f"{measure():.1f}"
    except Exception as error:  # noqa: BLE001 - one peer's failure is a result, not the end
        figure = f"failed: {type(error).__name__}"
    print(peer, group, name, figure, sep="\t", flush=True)


def main(name: str, pattern: str = "") -> None:
    chosen = PEERS[name]()
    for work in WORKLOADS:
        report(name, work.group, work.name, pattern, functools.partial(microseconds, chosen, work))


if __name__ == "__main__":
    main(*sys.argv[1:])
