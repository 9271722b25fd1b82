"""The exceptions that reach the user as a message instead of a bug report."""


class InputError(Exception):
    """No answer is possible: bad usage, bad input, or a cluster out of reach."""


class RefusedError(InputError):
    """The API server answered, but not with what was asked."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
