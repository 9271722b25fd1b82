"""The containers that a webhook has added to a workload's running pods, and so will add to new ones."""

from __future__ import annotations

from kschedctl.admission.webhooks import injected_containers, is_kept_from_istio
from kschedctl.api.decoding import from_document
from kschedctl.api.meta import Document
from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.owners import owners_of
from kschedctl.controllers.manifest import WorkloadManifest


def sidecars_of(
    cluster: Cluster, running: Pod, manifest: WorkloadManifest, live: WorkloadManifest
) -> dict[str, list[Document]]:
    """Return the running pod's containers that no template has, by the list that holds them."""
    makers = (
        WorkloadManifest(o.obj) for o in owners_of(cluster, running) if o.kind == "ReplicaSet" and o.obj
    )
    found = injected_containers(running, (each.template for each in (manifest, live, *makers)))
    metadata = (manifest.template.get("metadata") or {}) | {
        "name": running.name,
        "namespace": running.namespace,
    }
    if found and is_kept_from_istio(cluster, from_document(Pod, manifest.template | {"metadata": metadata})):
        found = {
            group: [c for c in found[group] if not str(c.get("name")).startswith("istio-")] for group in found
        }
    return {group: containers for group, containers in found.items() if containers}
