"""What a source is known to have left out."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class Coverage:
    """Not collected is not the same as none."""
