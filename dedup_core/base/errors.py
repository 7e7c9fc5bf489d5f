"""The errors that users are meant to read."""


class DedupError(Exception):
    """A failure with a message for the user. The command line exits with 1."""


class InputError(DedupError, ValueError):
    """Bad input or config, which no retry will mend. The command line exits with 2.

    The message is one line that names the file, the column or value, and the fix.
    """


class Damaged(DedupError):
    """A file of a store is lost or altered. The message names it, and what to do."""
