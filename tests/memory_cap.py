"""Make a large allocation a MemoryError, on Linux."""

import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import scipy.sparse.linalg  # noqa: F401 (its BLAS reserves memory for each core, so load it first)

# A sanitizer reserves terabytes of addresses, and reports huge allocations itself.
IS_AVAILABLE = sys.platform == "linux" and not {"ASAN_OPTIONS", "TSAN_OPTIONS"} & set(os.environ)


@contextmanager
def at_most(n_more_bytes):
    import resource

    in_use = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + n_more_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)
