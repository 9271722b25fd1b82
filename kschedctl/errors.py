"""The one exception that reaches the user as a message instead of a bug report."""


class InputError(Exception):
    """No answer is possible: bad usage, bad input, or a cluster out of reach."""
