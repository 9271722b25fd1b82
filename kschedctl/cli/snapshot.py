"""`kschedctl snapshot`."""


def snapshot() -> None:
    """Save the cluster."""
    raise NotImplementedError
