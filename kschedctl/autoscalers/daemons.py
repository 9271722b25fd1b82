"""The pod that each DaemonSet would put on a new node."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from kschedctl.admission.stored import as_stored
from kschedctl.api.affinity import Affinity
from kschedctl.api.controllers import DaemonSet
from kschedctl.api.decoding import from_document
from kschedctl.api.node import Node, untolerated
from kschedctl.api.pod import Pod
from kschedctl.api.policy import PriorityClass
from kschedctl.cluster.cluster import Cluster
from kschedctl.controllers.base import age_order
from kschedctl.controllers.making import reference_to
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.simulation.simulation import Simulation

# The pods of one revision are alike, so the newest is sought among only so many of them.
_PODS_COMPARED = 20


def daemon_pods(simulation: Simulation) -> list[Pod]:
    """Return a pod for each DaemonSet, under its name, and pinned to no node.

    Its newest pod shows what admission adds, so that is preferred to its template.
    """
    cluster = simulation.cluster
    templates = {pod.key: pod for pod in _from_templates(simulation)}
    models = dict(templates)
    for pod in _newest_pods(cluster):
        model = under_its_owners_name(pod)
        affinity = templates[model.key].spec.affinity if model.key in templates else Affinity()
        models[model.key] = model.with_spec(affinity=affinity, node_name="")
    return list(models.values())


def under_its_owners_name(pod: Pod) -> Pod:
    """Name a DaemonSet's pod after the DaemonSet. Any other keeps its name."""
    if not pod.is_daemon or pod.controller is None:
        return pod
    return replace(pod, metadata=replace(pod.metadata, name=pod.controller.name))


def runs_on(daemon: Pod, node: Node) -> bool:
    spec, required = daemon.spec, daemon.spec.affinity.node_affinity.required
    is_selected = required is None or any(
        term.match_expressions
        and all(each.admits(node.labels.get(each.key)) for each in term.match_expressions)
        for term in required.node_selector_terms
    )
    is_labelled = spec.node_selector.items() <= node.labels.items()
    return is_selected and is_labelled and not untolerated(node.spec.taints, spec.tolerations)


def _from_templates(simulation: Simulation) -> list[Pod]:
    cluster, pods = simulation.cluster, []
    for daemon_set in cluster.all(DaemonSet):
        if template := WorkloadManifest(daemon_set).template:
            labels = (template.get("metadata") or {}).get("labels") or {}
            metadata = {
                "name": daemon_set.name,
                "labels": labels,
                "ownerReferences": [reference_to(daemon_set)],
            }
            document = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template.get("spec")}
            pods.append(from_document(Pod, document, daemon_set.origin, daemon_set.namespace))
    stored = as_stored([*pods, *cluster.all(PriorityClass)], simulation.behaviours)
    return [each for each in stored if isinstance(each, Pod)]


def _revision(pod: Pod) -> Hashable | None:
    is_model = pod.is_daemon and not pod.terminating and not pod.finished
    return (pod.namespace, pod.controller and pod.controller.name, pod.labels) if is_model else None


def _newest_pods(cluster: Cluster) -> Iterator[Pod]:
    pods, by_owner = cluster.pods, defaultdict(list)
    rows, column = pods.rows_in(None), pods.shapes.column(_revision)
    codes = column.codes[pods.shape_of[rows]]
    for code, revision in enumerate(column.values):
        for row in rows[codes == code][:_PODS_COMPARED].tolist() if revision is not None else ():
            owner = pods[row].controller
            by_owner[pods[row].namespace, owner and owner.name].append(pods[row])
    return (max(own, key=age_order) for own in by_owner.values())
