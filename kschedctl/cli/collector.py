"""Keeps Python's garbage collector off the cluster: millions of objects that never become garbage."""

import gc

_paused = False


def pause() -> None:
    global _paused
    _paused = True
    gc.disable()


def resume() -> None:
    """Once the cluster is loaded. Scheduling cycles do leave garbage, with large arrays in it."""
    if _paused:
        gc.freeze()
        gc.set_threshold(5000, 50, 1000)
        gc.enable()
