"""Write a scheduler plugin in Python. docs/plugins.md is the manual."""

from kschedctl.api.meta import Object, annotations_of
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.framework.interface import Args
from kschedctl.framework.status import SKIP, SUCCESS, Status, error, unresolvable, unschedulable, wait
from kschedctl.plugin.base import Nomination, Plugin, State
from kschedctl.plugin.handle import Handle, NodeInfo, WaitingPod

__all__ = [
    "SKIP",
    "SUCCESS",
    "Args",
    "Handle",
    "Node",
    "NodeInfo",
    "Nomination",
    "Object",
    "Plugin",
    "Pod",
    "State",
    "Status",
    "WaitingPod",
    "annotations_of",
    "error",
    "unresolvable",
    "unschedulable",
    "wait",
]
