"""Suit the memory allocators to a batch job, in the command's process and on a cluster's workers."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # From glibc's malloc.h.


def keep_freed_memory() -> None:
    """Keep up to 256 MB for the next arrays. What goes back to the system has to be faulted in and zeroed again.

    Arrow's part in this takes effect only if it is yet to be imported.
    """
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "1000")
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # It can then reuse what NumPy has freed.
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, 1 << 25)
        set_option(_M_ARENA_MAX, 1)
        set_option(_M_TRIM_THRESHOLD, 1 << 28)
