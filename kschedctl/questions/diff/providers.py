"""What a managed cluster's provider lets one change in the scheduler."""

from __future__ import annotations

from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import label_keys

# By the start of a label that the provider puts on its nodes.
_SETTINGS = {
    "eks.amazonaws.com/": (
        "EKS lets you change only NodeResourcesFit's scoringStrategy (LeastAllocated or MostAllocated, and "
        "the resources' weights), but no plugin's weight. To compare with what it runs, give the output of "
        "aws eks describe-cluster as a config."
    ),
    "kubernetes.azure.com/": (
        "AKS takes a whole config in the SchedulerConfiguration named upstream, once the cluster has "
        "--enable-upstream-kubescheduler-user-configuration. This input has none."
    ),
    "cloud.google.com/gke-": (
        "GKE takes no scheduler config. Its autoscaling profile optimize-utilization packs pods; "
        "anything else needs a second scheduler."
    ),
}


def provider_remark(cluster: Cluster) -> str | None:
    """Say which settings can be changed, for a cluster that does not show its config."""
    keys = label_keys(cluster)
    return next(
        (text for start, text in _SETTINGS.items() if any(key.startswith(start) for key in keys)), None
    )
