"""Which pods a question is about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from kschedctl.api.controllers import WORKLOAD_KINDS
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import LabelSelector
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.owners import lineage_of
from kschedctl.errors import InputError
from kschedctl.phrases import listed
from kschedctl.what_if.lookup import find_named, parse_reference

_WITH_PODS: list[type[Object]] = [Pod, *(kind.type for kind in WORKLOAD_KINDS.values())]


@dataclass(frozen=True)
class Scope:
    """Pods by their place, labels and workloads, and not by name."""

    namespace: str | None
    selector: LabelSelector | None = None
    # As (kind, name). None means any workload, or none.
    workloads: frozenset[tuple[str, str]] | None = None

    def covers(self, cluster: Cluster, obj: Object) -> bool:
        if self.selector is not None and not self.selector.matches(obj.labels):
            return False
        if self.workloads is None:
            return True
        return not self.workloads.isdisjoint(lineage_of(cluster, obj))

    def names(self, workload: Object) -> bool:
        return (type(workload).__name__, workload.name) in (self.workloads or ())

    def pods(self, cluster: Cluster, *, pending_only: bool) -> list[Pod]:
        def is_wanted(pod: Pod) -> bool:
            is_due = not pending_only or not pod.spec.node_name or pod.status.phase == "Pending"
            return is_due and not pod.finished and not pod.terminating and self.covers(cluster, pod)

        return sorted(
            cluster.pods.select(is_wanted, self.namespace), key=lambda pod: (pod.namespace, pod.name)
        )

    def __str__(self) -> str:
        of = (
            f" of {listed(sorted(f'{kind}/{name}' for kind, name in self.workloads))}"
            if self.workloads
            else ""
        )
        labelled = f" with {self.selector}" if self.selector else ""
        place = f"namespace {self.namespace}" if self.namespace else "the cluster"
        return f"{of}{labelled} in {place}".lstrip()


def resolve(
    cluster: Cluster, references: Sequence[str], namespace: str | None, selector: LabelSelector | None
) -> tuple[list[Pod], Scope | None]:
    """Return the pods that are named, and the scope whose pending pods are wanted besides."""
    pods: list[Pod] = []
    workloads = set()
    for kind, name in (parse_reference(text, _WITH_PODS) for text in _with_slashes(references)):
        if kind is Pod:
            pods += find_named(cluster, Pod, name, namespace)
            continue
        workloads.add(workload := (kind.__name__, name))
        # A snapshot may have a workload's pods without the workload.
        if not Scope(namespace, None, frozenset([workload])).pods(cluster, pending_only=False):
            find_named(cluster, kind, name, namespace)
    if pods and not workloads and selector is not None:
        raise InputError("give pod names or -l, not both")
    has_scope = workloads or not references
    scope = Scope(namespace, selector, frozenset(workloads) or None) if has_scope else None
    return list(dict.fromkeys(pods)), scope


def _with_slashes(references: Sequence[str]) -> Sequence[str]:
    """Turn `TYPE NAME...`, which kubectl also takes, into `TYPE/NAME...`."""
    if len(references) < 2 or any("/" in text for text in references):
        return references
    joined = [f"{references[0]}/{name}" for name in references[1:]]
    try:
        parse_reference(joined[0], _WITH_PODS)
    except InputError:
        return references
    return joined
