"""Time CuPy's kernel strings, transfers, compiles and load, as peers.py does: cupy_only.py [FILTER]."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import numpy.lib.format
import peers

os.environ["CUPY_CACHE_DIR"] = tempfile.mkdtemp()
os.environ["CUDA_CACHE_DISABLE"] = "1"

import cupy


def microseconds(fn: Callable[[], object], calls: int, batches: int = 5) -> float:
    def batch() -> float:
        start = time.perf_counter()
        for _ in range(calls):
            fn()
        cupy.cuda.Device().synchronize()
        return (time.perf_counter() - start) / calls

    batch()
    return 1e6 * statistics.median(batch() for _ in range(batches))


def report(group: str, name: str, fn: Callable[[], object], calls: int) -> None:
    peers.report("cupy", group, name, pattern, lambda: microseconds(fn, calls))


def load_npy() -> float:
    """Time loads of a file that is in the page cache. One takes seconds, so three are enough."""
    copies, (rows, columns) = 8, host.shape
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (copies * rows, columns)}
        numpy.lib.format.write_array_header_1_0(file, header)
        file.writelines([host.data] * copies)
        file.flush()
        return microseconds(lambda: cupy.load(file.name), 1, batches=3)


pattern = "".join(sys.argv[1:2])
squared_sum = cupy.ElementwiseKernel("T x, T y", "T z", "z = x*x + y*y", "squared_sum")
l2 = cupy.ReductionKernel("T x", "T y", "x*x", "a + b", "y = sqrt(a)", "0", "l2")
dot = cupy.ReductionKernel("T x, T y", "T z", "x*y", "a + b", "z = a", "0", "dot")
a, b = (cupy.random.random((8192, 16384), dtype="float32") + 0.5 for _ in range(2))
a16, b16, tiny = a.astype("float16"), b.astype("float16"), a[0, :1024].copy()
host = a.get()
fresh = iter(range(1000))

report("kernel", "elementwise", lambda: squared_sum(a, b), 20)
report("kernel", "elementwise_f16", lambda: squared_sum(a16, b16), 20)
report("kernel", "elementwise_1k", lambda: squared_sum(tiny, tiny), 1000)
report("kernel", "l2_all", lambda: l2(a), 20)
report("kernel", "l2_rows", lambda: l2(a, axis=1), 20)
report("kernel", "l2_cols", lambda: l2(a, axis=0), 20)
report("kernel", "dot_all", lambda: dot(a, b), 2)
report("kernel", "dot_rows", lambda: dot(a, b, axis=1), 20)
report("host", "upload_512MiB", lambda: cupy.asarray(host), 1)
report("host", "download_512MiB", lambda: a.get(out=host), 1)
report("host", "read_sum_1k", lambda: float(tiny.sum()), 1000)
report(
    "host",
    "compile_new_kernel",
    lambda: cupy.ElementwiseKernel("T x", "T z", f"z = x*x + {next(fresh)}", "fresh")(tiny),
    2,
)
peers.report("cupy", "host", "load_npy_4GiB", pattern, load_npy)
