"""Which pods a question is about."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from kschedctl.api import controllers
from kschedctl.api.kinds import ObjectT, plural
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import LabelSelector
from kschedctl.api.volumes import Volume
from kschedctl.cluster.cluster import Cluster
from kschedctl.errors import InputError
from kschedctl.phrases import did_you_mean, listed, quoted
from kschedctl.workloads.owners import owners_of

_SHORT_NAMES: dict[type[Object], str] = {
    Pod: "po",
    controllers.Deployment: "deploy",
    controllers.ReplicaSet: "rs",
    controllers.StatefulSet: "sts",
    controllers.DaemonSet: "ds",
    controllers.Job: "job",
    controllers.CronJob: "cj",
    controllers.ReplicationController: "rc",
}


@dataclass(frozen=True)
class Subject:
    pod: Pod
    # What the user gave with -f: the pod itself, or the workload that makes it.
    manifest: Object | None = None
    # Why the API server would not create it.
    rejection: str | None = None

    @property
    def likeness(self) -> Hashable:
        """Equal for pods that the scheduler cannot tell apart."""
        pod = self.pod
        if self.manifest is not None or pod.spec.node_name or pod.status.nominated_node_name:
            return pod
        # The rest, such as token volumes, differ only in their generated names.
        volumes = tuple(volume for volume in pod.spec.volumes if volume != Volume(name=volume.name))
        if any(volume.ephemeral is not None for volume in volumes):
            return pod
        return pod.namespace, pod.labels, pod.controller, replace(pod.spec, volumes=volumes)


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
        lineage = {(type(obj).__name__, obj.name), *((o.kind, o.name) for o in owners_of(cluster, obj))}
        return not self.workloads.isdisjoint(lineage)

    def pods(self, cluster: Cluster, *, pending_only: bool) -> list[Pod]:
        pods = cluster.all(Pod, self.namespace)
        if pending_only:
            pods = [pod for pod in pods if not pod.spec.node_name or pod.status.phase == "Pending"]
        wanted = (
            pod for pod in pods if not pod.finished and not pod.terminating and self.covers(cluster, pod)
        )
        return sorted(wanted, key=lambda pod: (pod.namespace, pod.name))

    def __str__(self) -> str:
        of = (
            f" of {listed(sorted(f'{kind}/{name}' for kind, name in self.workloads))}"
            if self.workloads
            else ""
        )
        labelled = f" with {self.selector}" if self.selector else ""
        place = f"namespace {self.namespace}" if self.namespace else "the cluster"
        return f"{of}{labelled} in {place}".lstrip()


def parse_reference(text: str, kinds: dict[type[Object], str] = _SHORT_NAMES) -> tuple[type[Object], str]:
    """`NAME` is a pod; `TYPE/NAME` takes kubectl's names for the type."""
    if "/" not in text:
        return Pod, text
    word, name = text.split("/", 1)
    for kind, short in kinds.items():
        if word.lower().split(".")[0] in (kind.__name__.lower(), plural(kind), short):
            return kind, name
    raise InputError(
        f"{quoted(word)} in {quoted(text)} is not "
        f"{listed((kind.__name__.lower() for kind in kinds), 9, 'or')}. "
        f"If it is a namespace, write: {name} -n {word}"
    )


def find_named(cluster: Cluster, kind: type[ObjectT], name: str, namespace: str | None) -> list[ObjectT]:
    """In one namespace, or in all. Raises InputError, with what may have been meant, if there is none."""
    everywhere = [obj for obj in cluster.all(kind) if obj.name == name]
    if found := [obj for obj in everywhere if namespace in (None, obj.namespace) or not kind.namespaced]:
        return found
    hint = f"; there is one in namespace {listed(obj.namespace for obj in everywhere)}" if everywhere else ""
    known = [obj.name for obj in cluster.all(kind, namespace if kind.namespaced else None)]
    if not hint and (longer := sorted(other for other in known if other.startswith(name + "-"))):
        hint = f"; did you mean {listed(longer, last='or')}?"
    place = f" in namespace {namespace}" if namespace and kind.namespaced else ""
    raise InputError(
        f"no {kind.__name__.lower()} {quoted(name)}{place}{hint or did_you_mean(name, known[:5000])}"
    )


def resolve(
    cluster: Cluster, references: Sequence[str], namespace: str | None, selector: LabelSelector | None
) -> tuple[list[Pod], Scope | None]:
    """The pods that are named, and the scope whose pending pods are wanted besides."""
    pods: list[Pod] = []
    workloads = set()
    for kind, name in map(parse_reference, references):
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
    return list(dict.fromkeys(pods)), Scope(
        namespace, selector, frozenset(workloads) or None
    ) if has_scope else None
