"""Which pods belong to a workload, and which template each was made from."""

from __future__ import annotations

from typing import Any

from kschedctl.admission.defaulting import with_defaults
from kschedctl.api.controllers import REVISION_LABELS
from kschedctl.api.meta import Document, Object
from kschedctl.api.pod import Pod, PodSpec
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.owners import is_owned_by
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.revisions import differ
from kschedctl.controllers.specs import Spec
from kschedctl.simulation.state import State


def revision_of(pod: Pod) -> str | None:
    return next((pod.labels[label] for label in REVISION_LABELS if label in pod.labels), None)


def active_pods(cluster: Cluster, workload: Object) -> list[Pod]:
    identity, verdicts = (type(workload).__name__, workload.name), dict[object, bool]({None: False})

    def is_ours(pod: Pod) -> bool:
        if (owner := pod.controller) not in verdicts:
            verdicts[owner] = is_owned_by(cluster, pod, *identity)
        return verdicts[owner] and not pod.finished and not pod.terminating

    return cluster.pods.select(is_ours, workload.namespace)


def siblings_of(cluster: Cluster, pod: Pod) -> list[Pod]:
    """List the active pods of a pod's own controller."""
    owner = pod.controller
    return cluster.pods.select(
        lambda other: other.controller == owner and not (other.finished or other.terminating), pod.namespace
    )


def is_rollback_to(state: State, pod: Pod, manifest: WorkloadManifest, live: WorkloadManifest) -> bool:
    """Tell whether a pod of an earlier revision was made from the manifest's template.

    Only a ControllerRevision has that revision's template, so the pod itself is compared.
    """
    if (template := manifest.spec(Spec).template) is None or not all(
        each.template.get("spec") for each in (manifest, live)
    ):
        return False
    stored, written = pod.document(), with_defaults(Pod(template.spec), state.behaviours).spec

    def has_all_of(workload: WorkloadManifest) -> bool:
        spec = workload.template["spec"]
        # A DaemonSet replaces the node affinity of each pod with its own.
        affinity: Document = (spec.get("affinity") or {}) | ({"nodeAffinity": {}} if pod.is_daemon else {})
        return _has_all(stored, workload.template | {"spec": spec | {"affinity": affinity}})

    is_removal = _has_all(live.template, manifest.template)
    is_alike = _placement(written, pod.is_daemon) == _placement(pod.spec, pod.is_daemon)
    return is_alike and has_all_of(manifest) and not (is_removal and has_all_of(live))


def _placement(spec: PodSpec, is_pinned: bool) -> tuple[object, ...]:
    own = {each for each in spec.tolerations if not each.key.startswith("node.kubernetes.io/")}
    rules = (spec.affinity.pod_affinity, spec.affinity.pod_anti_affinity) if is_pinned else spec.affinity
    sizes = [(each.name, each.resources, each.ports) for _, _, each in spec.all_containers()]
    return own, rules, sizes, spec.node_selector, spec.topology_spread_constraints


def _has_all(whole: Any, part: Any) -> bool:
    if isinstance(part, dict):
        return all(_has_all(whole.get(key) if isinstance(whole, dict) else None, part[key]) for key in part)
    if isinstance(part, list) and part and isinstance(part[0], dict):
        return isinstance(whole, list) and all(any(_has_all(each, item) for each in whole) for item in part)
    return not differ(part, whole)
