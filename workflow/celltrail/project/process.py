"""How a process that runs jobs is set up. Libraries read some of it when they are imported."""

import ctypes
import gc
import os
import platform

THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
ALLOCATOR = {-3: 32 << 20, -1: 128 << 20}
"""M_MMAP_THRESHOLD and M_TRIM_THRESHOLD. Otherwise glibc hands every frame's arrays back to the
system, and faults their pages in again for the next."""


def set_up() -> None:
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))  # jobs spend theirs on whole frames
    gc.set_threshold(200_000)  # or imports spend much of their time collecting
    if platform.libc_ver()[0] == "glibc":
        for option, value in ALLOCATOR.items():
            ctypes.CDLL(None).mallopt(option, value)
