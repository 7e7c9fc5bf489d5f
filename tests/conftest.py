import dedup_core  # noqa: F401  # It loads SQLite, which on some builds of Python must come before NumPy and Arrow.
