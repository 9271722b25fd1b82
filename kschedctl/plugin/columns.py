"""The form that the built-in plugins have: all nodes at once, in numpy arrays."""

from kschedctl.cluster.measures import Allocatable, Requested
from kschedctl.cluster.nodes import label_column
from kschedctl.cluster.table import Measure
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import FilterPlugin, PreFilterPlugin, PreScorePlugin, ScorePlugin

__all__ = [
    "Allocatable",
    "Cycle",
    "Failure",
    "FilterPlugin",
    "Measure",
    "PreFilterPlugin",
    "PreScorePlugin",
    "Requested",
    "ScorePlugin",
    "StateKey",
    "View",
    "label_column",
]
