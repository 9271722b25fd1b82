"""Keeps Python's garbage collector off the cluster: millions of objects that never become garbage."""

import atexit
import gc

_paused = False


def pause() -> None:
    global _paused
    _paused = True
    gc.disable()
    # Python searches all objects for cycles as it exits, which takes 0.6 s with a large cluster loaded.
    atexit.register(gc.freeze)


def resume() -> None:
    """Collect again once the cluster is loaded: scheduling cycles do leave garbage, with large arrays."""
    if _paused:
        gc.freeze()
        gc.set_threshold(10_000, 500, 1000)  # what survives one round is nearly all kept for the undo
        gc.enable()
