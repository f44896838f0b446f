"""The package's one exception."""


class Error(RuntimeError):
    """A question could not be answered. The message says why."""
