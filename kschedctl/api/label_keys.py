"""What the key of a node's label suggests: who sets it, and which key was meant."""

from __future__ import annotations

from collections.abc import Iterable

from kschedctl.api.node import ROLE_PREFIX
from kschedctl.phrases import near_miss

_MANAGED_DOMAINS = (
    "kubernetes.io",
    "k8s.io",
    "amazonaws.com",
    "k8s.aws",
    "azure.com",
    "google.com",
    "gke.io",
    "karpenter.sh",
    "nvidia.com",
)


def is_managed_label(key: str) -> bool:
    """Tell whether the kubelet, a cloud or an operator sets the label, so that nobody should by hand."""
    if key.startswith(ROLE_PREFIX):
        return key.removeprefix(ROLE_PREFIX) in ("control-plane", "master", "etcd")
    return key.rpartition("/")[0].endswith(_MANAGED_DOMAINS)


def similar_key(key: str, known: Iterable[str]) -> str | None:
    """Return the label key that was probably meant: the same name with another prefix, or a near miss."""
    prefix, _, name = key.rpartition("/")
    names = {other: other.rpartition("/")[2] for other in sorted(known, reverse=True) if other != key}
    namesake = next((other for other in names if names[other].casefold() == name.casefold()), None)
    # A long shared prefix would make any two keys look alike.
    siblings = {names[other]: other for other in names if other.rpartition("/")[0] == prefix}
    return namesake or siblings.get(near_miss(name, siblings) or "")
