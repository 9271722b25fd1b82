"""How an autoscaler's own container is set up, where the cluster shows it. Managed clusters do not."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kschedctl.api.controllers import Deployment
from kschedctl.api.decoding import decode_value
from kschedctl.api.event import Event
from kschedctl.api.meta import Object, Value
from kschedctl.api.paths import Path
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.records import CLUSTER_AUTOSCALER, KARPENTER, TITLES, Refusal, Why
from kschedctl.cluster.cluster import Cluster

_NAMING_LABELS = ("app", "k8s-app", "app.kubernetes.io/name")
_REPORTERS = {
    "karpenter": KARPENTER,
    "eks-auto-mode/compute": KARPENTER,
    "cluster-autoscaler": CLUSTER_AUTOSCALER,
}


class _Variable(Value, frozen=True):
    name: str = ""
    value: str = ""


class _Container(Value, frozen=True):
    name: str = ""
    image: str = ""
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: tuple[_Variable, ...] = ()


class _Spec(Value, frozen=True):
    """The spec of a pod, or of a Deployment."""

    containers: tuple[_Container, ...] = ()
    template: _Holder | None = None


class _Holder(Value, frozen=True):
    spec: _Spec = _Spec()


class Program(NamedTuple):
    # A Deployment, or a pod if the input has none.
    source: Object
    # The words of its command, by their paths in the source.
    words: dict[Path, str]
    variables: dict[str, str]
    # Major and minor, if the image's tag gives them.
    version: tuple[int, int] | None

    @property
    def is_stopped(self) -> bool:
        return isinstance(self.source, Deployment) and self.source.spec.replicas == 0

    def is_before(self, major: int, minor: int) -> bool:
        return self.version is not None and self.version < (major, minor)


def find_program(cluster: Cluster, name: str) -> Program | None:
    """Find the container of the autoscaler with this name. One that runs is preferred."""

    def bears_name(obj: Object) -> bool:
        return name in obj.name or any(name in obj.labels.get(key, "") for key in _NAMING_LABELS)

    sources: list[Object] = [*filter(bears_name, cluster.all(Deployment))]
    if not sources and any(name in each for each in cluster.pods.values(_application)):
        sources += cluster.pods.select(bears_name)
    programs = (program for source in sources for program in _programs(source, name))
    return min(programs, key=lambda program: program.is_stopped, default=None)


def reporter_of(event: Event) -> str | None:
    """Name the autoscaler that wrote an event, if one did."""
    return next((name for sign, name in _REPORTERS.items() if sign in event.reporter.lower()), None)


def stopped(autoscaler: str, program: Program) -> Refusal:
    summary = f"{TITLES[autoscaler]} does not run: Deployment {program.source.key} has 0 replicas"
    advice = f"Scale Deployment {program.source.key} up again."
    return Refusal(Why.NOT_READY, autoscaler, None, summary, program.source.key, advice=advice)


def _application(pod: Pod) -> str:
    return " ".join(filter(None, map(pod.labels.get, _NAMING_LABELS)))


def _programs(source: Object, name: str) -> Iterator[Program]:
    spec = decode_value(_Holder, source.raw).spec
    path = ("spec", "template", "spec") if spec.template else ("spec",)
    for place, container in enumerate((spec.template.spec if spec.template else spec).containers):
        # Operators and exporters bear the name too, but never at the end.
        names = (
            container.name,
            re.split("[:@]", container.image.rpartition("/")[2])[0],
            *container.command[:1],
        )
        if any(each.endswith(name) for each in names) or f"{name}/controller" in container.image:
            tag = re.search(r":v?(\d{1,3})\.(\d{1,3})\.", container.image)
            yield Program(
                source,
                {
                    (*path, "containers", place, part, index): word
                    for part, words in (("command", container.command), ("args", container.args))
                    for index, word in enumerate(words)
                },
                {each.name: each.value for each in container.env},
                (int(tag[1]), int(tag[2])) if tag else None,
            )
