"""What a namespace imposes on its new pods: a node selector, tolerations and a Pod Security level."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import msgspec

from kschedctl.admission.field_errors import RejectedError, refused_by_admission
from kschedctl.admission.pod_security.levels import enforce_level
from kschedctl.admission.tolerations import covers
from kschedctl.admission.webhooks import is_eks_or_gke
from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.decoding import decode_value
from kschedctl.api.maps import Labels
from kschedctl.api.meta import Namespace, Object, annotations_of
from kschedctl.api.node import Toleration
from kschedctl.api.pod import Pod
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import label_keys

_SELECTOR, _TOLERATIONS = "PodNodeSelector", "PodTolerationRestriction"
_PREFIX = "scheduler.alpha.kubernetes.io/"
NODE_SELECTOR, OPENSHIFT_NODE_SELECTOR = f"{_PREFIX}node-selector", "openshift.io/node-selector"


@dataclass(frozen=True)
class NamespaceRules:
    namespace: Namespace | None = None
    is_openshift: bool = False
    project_selector: dict[str, str] = field(default_factory=dict)
    # These three need an admission plugin that is off by default.
    selector: dict[str, str] = field(default_factory=dict)
    tolerations: tuple[Toleration, ...] = ()
    allowed_tolerations: tuple[Toleration, ...] = ()

    @property
    def daemon_selector(self) -> dict[str, str]:
        """Return the labels to which the DaemonSet controller keeps. Only OpenShift's reads the namespace."""
        return (self.selector or self.project_selector) if self.is_openshift else {}

    def check_open(self, obj: Object) -> None:
        """Raise RejectedError if the namespace takes no new objects."""
        if self.namespace is not None and self.namespace.terminating:
            reason = (
                f"unable to create new content in namespace {obj.namespace} because it is being terminated"
            )
            raise refused_by_admission(obj, reason, by=f"Namespace {obj.namespace}, which is being deleted,")

    def applied_to(self, pod: Pod, cluster: Cluster, *, stored: bool = False) -> Pod:
        """Add the selector and the tolerations. Raises RejectedError.

        A plugin that may be on is taken to be, except for a `stored` pod, which shows what it did.
        """
        pod = self._selecting(pod, self.project_selector, "project")
        plugins = {name for name, is_on in self._plugins(cluster) if (not stored if is_on is None else is_on)}
        if _SELECTOR in plugins:
            pod = self._selecting(pod, self.selector, "namespace")
        if _TOLERATIONS in plugins:
            own = pod.spec.tolerations
            pod = pod.with_spec(tolerations=own + tuple(t for t in self.tolerations if t not in own))
            if not stored:
                self._check_tolerations(pod)
        return pod

    def enforce_security(self, pod: Pod, behaviours: Behaviours) -> None:
        if self.namespace is not None:
            enforce_level(pod, self.namespace, behaviours, is_completed=self.is_openshift)

    def caveats(self, cluster: Cluster) -> Iterator[Caveat]:
        for plugin, is_on in self._plugins(cluster):
            if is_on is None and self.namespace is not None:
                what = (
                    "node selector" if plugin == _SELECTOR else "defaultTolerations or tolerationsWhitelist"
                )
                yield Caveat(
                    CaveatCode.ADMISSION_PLUGIN,
                    f"The {what} of namespace {self.namespace.name} was applied, but holds only if the API "
                    f"server has the plugin {plugin} on. On a live cluster, --server-dry-run tells.",
                )

    def _plugins(self, cluster: Cluster) -> Iterator[tuple[str, bool | None]]:
        """Yield the optional plugins that the namespace has settings for, and whether each is on."""
        settings = {_SELECTOR: self.selector, _TOLERATIONS: self.tolerations + self.allowed_tolerations}
        for plugin in filter(settings.get, settings):
            yield plugin, self.is_openshift or _is_enabled(cluster, plugin)

    def _selecting(self, pod: Pod, wanted: dict[str, str], scope: str) -> Pod:
        own = pod.spec.node_selector
        if any(own.get(key, value) != value for key, value in wanted.items()):
            reason = f"pod node label selector conflicts with its {scope} node label selector"
            raise refused_by_admission(pod, reason, by=f"The node selector of namespace {pod.namespace}")
        return pod.with_spec(node_selector=Labels({**own, **wanted})) if wanted else pod

    def _check_tolerations(self, pod: Pod) -> None:
        allowed, own = self.allowed_tolerations, pod.spec.tolerations
        if pod.spec.resource_names() & {"cpu", "memory"}:
            own += (Toleration("node.kubernetes.io/memory-pressure", "Exists", effect="NoSchedule"),)
        if allowed and not all(any(covers(wide, each) for wide in allowed) for each in own):
            reason = "pod tolerations (possibly merged with namespace default tolerations) conflict with its "
            raise RejectedError(
                f"{reason}namespace whitelist", f"The tolerationsWhitelist of namespace {pod.namespace}"
            )


def namespace_rules(cluster: Cluster, name: str) -> NamespaceRules:
    return _read(cluster.get(Namespace, name))


@lru_cache(maxsize=2**12)
def _read(namespace: Namespace | None) -> NamespaceRules:
    if namespace is None:
        return NamespaceRules()
    notes = {key: str(note) for key, note in annotations_of(namespace).items()}
    return NamespaceRules(
        namespace,
        any(key.startswith("openshift.io/") for key in notes),
        _labels(notes.get(OPENSHIFT_NODE_SELECTOR, "")),
        _labels(notes.get(NODE_SELECTOR, "")),
        _tolerations(notes.get(f"{_PREFIX}defaultTolerations", "")),
        _tolerations(notes.get(f"{_PREFIX}tolerationsWhitelist", "")),
    )


def _labels(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in text.split(","))
    return {key.strip(): value.lstrip("=").strip() for key, sign, value in pairs if sign}


def _tolerations(text: str) -> tuple[Toleration, ...]:
    try:
        return decode_value(tuple[Toleration, ...], text.encode())
    except msgspec.DecodeError:
        return ()


def _is_enabled(cluster: Cluster, plugin: str) -> bool | None:
    """Tell whether an admission plugin is on, by the API server's pod or else by the platform."""
    for pod in cluster.pods.select(
        lambda pod: pod.labels.get("component") == "kube-apiserver", "kube-system"
    ):
        if b"--etcd-servers" in (flags := bytes(pod.raw)):  # a snapshot leaves the flags out
            return any(
                plugin.encode() in each for each in re.findall(rb'--enable-admission-plugins=[^"]*', flags)
            )
    if "kubernetes.azure.com/cluster" in label_keys(cluster):
        return True
    return False if is_eks_or_gke(cluster) else None
