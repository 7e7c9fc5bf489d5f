"""What becomes of freed memory: a process that only runs dedup keeps it, and the Python API gives it back."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # From glibc's malloc.h.
_GLIBC = platform.libc_ver()[0] == "glibc"


def keep_freed_memory() -> None:
    """Keep up to 256 MB for the next arrays. What goes back to the system has to be faulted in and zeroed again.

    Arrow's part in this takes effect only if it is yet to be imported.
    """
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "1000")
    if _GLIBC:
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # It can then reuse what NumPy has freed.
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, 1 << 25)
        set_option(_M_ARENA_MAX, 1)
        set_option(_M_TRIM_THRESHOLD, 1 << 28)


def release_freed_memory() -> None:
    """Give back to the system what the allocators hold in reserve."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    if _GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
