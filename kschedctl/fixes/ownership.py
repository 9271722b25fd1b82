"""Who writes a workload, and would undo a patch of it: Helm, Argo CD, Flux or an operator."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from kschedctl.api.meta import Document, Object, annotations_of
from kschedctl.api.paths import lookup
from kschedctl.phrases import listed

_SERVICE_LB = "svccontroller.k3s.cattle.io/svc"


class Manager(NamedTuple):
    # Such as `Helm release shop/web`, and where it takes the object from.
    name: str
    source: str
    # What undoes a patch. Empty if a controller does so at once.
    next_sync: str = ""
    # The name under which it applies on the server, if it would then stop at a field that another has set.
    field_manager: str = ""

    def sentence(self, workload: Object, fields: Iterable[str]) -> str:
        owns = f"{self.name} owns this {type(workload).__name__}: change {listed(fields, 2)} {self.source}."
        if self.next_sync:
            return f"{owns} The command is a stopgap that {self.next_sync} undoes."
        return f"{owns} A patch would be reverted at once."


def service_behind(obj: Object) -> str | None:
    """Name the LoadBalancer Service that k3s made this DaemonSet or pod for."""
    name = obj.labels.get(f"{_SERVICE_LB}name")
    return name and f"{obj.labels.get(f'{_SERVICE_LB}namespace', obj.namespace)}/{name}"


def manager_of(workload: Object) -> Manager | None:
    marks = {**annotations_of(workload), **workload.labels}
    updates = lookup(workload.document(), "metadata", "managedFields")
    entries = [each for each in updates if isinstance(each, dict)] if isinstance(updates, list) else []
    appliers = [str(each.get("manager")) for each in entries if each.get("operation") == "Apply"]

    def named(prefix: str, name: str = "name", namespace: str = "namespace") -> str:
        return f"{marks.get(prefix + namespace, workload.namespace)}/{marks[prefix + name]}"

    if (owner := workload.controller) is not None:
        return Manager(f"{owner.kind} {workload.namespace}/{owner.name}", "through that resource")
    if marks.get("addonmanager.kubernetes.io/mode") == "Reconcile":
        return Manager("The cluster's add-on manager", "through the provider's settings")
    if "helm.toolkit.fluxcd.io/name" in marks:
        return Manager(
            f"Flux HelmRelease {named('helm.toolkit.fluxcd.io/')}",
            "in its values",
            "the next sync",
            _helm(entries, appliers, "helm-controller"),
        )
    # These two take a field back by force, so no patch can make their next sync fail.
    if "kustomize.toolkit.fluxcd.io/name" in marks:
        return Manager(
            f"Flux Kustomization {named('kustomize.toolkit.fluxcd.io/')}", "in Git", "the next sync"
        )
    if application := _argo_application(marks, [str(each.get("manager")) for each in entries]):
        return Manager(f"Argo CD application {application}", "in its source", "the next sync")
    if "meta.helm.sh/release-name" in marks:
        release = named("meta.helm.sh/release-")
        return Manager(
            f"Helm release {release}",
            "in the chart or its values",
            "the next upgrade",
            _helm(entries, appliers, "helm"),
        )
    if applier := next((name for name in appliers if not name.startswith("kube-")), None):
        return Manager(f"Field manager {applier}", "in what it applies", "the next apply", applier)
    return None


def _helm(entries: Sequence[Document], appliers: Sequence[str], name: str) -> str:
    """Return Helm's field manager, unless the object shows that Helm does not apply on the server."""
    return name if name in appliers or not entries else ""


def _argo_application(marks: Mapping[str, Any], managers: Iterable[str]) -> str | None:
    if tracking := marks.get("argocd.argoproj.io/tracking-id"):
        return str(tracking).partition(":")[0]
    is_argo = any(name.startswith("argocd") for name in managers)
    return marks.get("argocd.argoproj.io/instance") or (
        marks.get("app.kubernetes.io/instance") if is_argo else None
    )
