"""Keeps the memory that one layer of a model frees for the next, where the C library is glibc.

By default glibc gives it back to the kernel, and taking it again page by page slows a pass on a CPU.
"""

import ctypes
import platform

# The parameters of mallopt(3).
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_LARGEST_REUSED = 2**25
"""The most that glibc documents."""
_MOST_KEPT = 2**28


def reuse_freed_memory() -> None:
    """Holds for the whole process from then on."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        # Setting either stops glibc from adjusting both, so the second is harmful without the first.
        if mallopt(_MMAP_THRESHOLD, _LARGEST_REUSED):
            mallopt(_TRIM_THRESHOLD, _MOST_KEPT)
