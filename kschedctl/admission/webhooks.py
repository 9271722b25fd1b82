"""What a cluster adds to a pod besides the API server's default admission."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from kschedctl.api.meta import Document, Namespace, annotations_of
from kschedctl.api.pod import Pod
from kschedctl.api.requests import is_extended
from kschedctl.cluster.cluster import Cluster
from kschedctl.errors import RefusedError

_GROUPS = ("containers", "initContainers")
# The labels and annotations, on a namespace or a pod, that switch an injector on or off.
_INJECTOR_KEYS = {
    "Istio": ("sidecar.istio.io/inject", "istio-injection", "istio.io/rev"),
    "Linkerd": ("linkerd.io/inject",),
    "Kuma": ("kuma.io/sidecar-injection",),
    "Consul": ("consul.hashicorp.com/connect-inject",),
    "App Mesh": ("appmesh.k8s.aws/sidecarInjectorWebhook",),
    "Vault": ("vault.hashicorp.com/agent-inject",),
    "Dapr": ("dapr.io/enabled",),
    "OpenTelemetry": ("sidecar.opentelemetry.io/inject",),
}
_OFF = ("false", "disabled", "")


@dataclass(frozen=True)
class Webhooks:
    # Asks the API server what it would store, given a namespace and a pod.
    dry_run: Callable[[str, Document], bytes] | None = None
    tolerates_extended_resources: bool = False
    # What `dry_run` has said, by namespace and pod, since a question may be run several times.
    answers: dict[tuple[str, bytes], bytes | RefusedError] = field(default_factory=dict)


def is_eks_or_gke(cluster: Cluster) -> bool:
    """Tell whether it is a platform that, of the optional plugins, runs only ExtendedResourceToleration."""
    versions = {node.status.node_info.kubelet_version for node in cluster.nodes.rows}
    return any(mark in version for version in versions for mark in ("-eks", "-gke"))


def extended_resource_tolerations(pod: Pod) -> list[Document]:
    names = filter(is_extended, pod.spec.resource_names())
    return [{"key": name, "operator": "Exists", "effect": "NoSchedule"} for name in sorted(names)]


def injected_containers(running: Pod, templates: Iterable[Document]) -> dict[str, list[Document]]:
    """Return a running pod's containers that none of the templates has, by the list that holds them."""
    specs = [template.get("spec") or {} for template in templates]
    own = {each.get("name") for spec in specs for group in _GROUPS for each in spec.get(group) or ()}
    spec = running.document().get("spec") or {}
    found = {
        group: [each for each in spec.get(group) or () if each.get("name") not in own] for group in _GROUPS
    }
    return {group: containers for group, containers in found.items() if containers}


def injectors(cluster: Cluster, pod: Pod) -> list[str]:
    """Name the injectors that would add a sidecar. The pod's own setting overrides its namespace's."""
    holders = filter(None, (pod, cluster.get(Namespace, pod.namespace)))
    marks: list[Mapping[str, Any]] = [{**annotations_of(holder), **holder.labels} for holder in holders]

    def is_on(keys: tuple[str, ...]) -> bool:
        return next((str(each[key]).lower() for each in marks for key in keys if key in each), "") not in _OFF

    names = [name for name, keys in _INJECTOR_KEYS.items() if is_on(keys)]
    return [name for name in names if name != "Istio" or not is_kept_from_istio(cluster, pod)]


def is_kept_from_istio(cluster: Cluster, pod: Pod) -> bool:
    """Tell whether Istio leaves the pod alone. A disabling mark wins, on the pod or on its namespace."""
    own = (each.get("sidecar.istio.io/inject", "true") for each in (annotations_of(pod), pod.labels))
    of_namespace = cluster.namespace_labels(pod.namespace).get("istio-injection", "enabled")
    return (
        pod.spec.host_network or of_namespace != "enabled" or any(str(each).lower() in _OFF for each in own)
    )
