"""Warnings about mistakes in a manifest that would silently change where its pods go."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from kschedctl.api.controllers import template_path
from kschedctl.api.decoding import declared_fields
from kschedctl.api.meta import Object
from kschedctl.api.node import TAINT_EFFECTS, Node
from kschedctl.api.paths import Path, dotted, lookup
from kschedctl.api.pod import Container, ContainerPort, Pod, PodSpec, Resources
from kschedctl.api.quantity import is_bytes, parse_quantity
from kschedctl.phrases import listed, near_miss, quoted

# The fields that exist besides those that we declare. Any other struct is declared in full.
_UNDECLARED: dict[type, str] = {
    PodSpec: """automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
        ephemeralContainers hostAliases hostIPC hostPID hostUsers hostname hostnameOverride imagePullSecrets
        os readinessGates restartPolicy securityContext serviceAccount serviceAccountName setHostnameAsFQDN
        shareProcessNamespace subdomain terminationGracePeriodSeconds workloadRef schedulingGroup""",
    Container: """args command env envFrom imagePullPolicy lifecycle livenessProbe readinessProbe resizePolicy
        restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath
        terminationMessagePolicy tty volumeDevices volumeMounts workingDir""",
    ContainerPort: "name",
    Resources: "claims",
}
_POD_FIELDS = """affinity nodeName nodeSelector priorityClassName runtimeClassName schedulerName
    schedulingGates tolerations topologySpreadConstraints"""
_BELONGS_IN = {
    **dict.fromkeys(_POD_FIELDS.split(), "{spec}"),
    **dict.fromkeys(("nodeAffinity", "podAffinity", "podAntiAffinity"), "{spec}.affinity"),
    **dict.fromkeys(("requests", "limits"), "a container's resources"),
    **dict.fromkeys(("cpu", "memory"), "a container's resources.requests"),
    "resources": "a container",
}
# We declare only some kinds of volume, and only the names in a resource claim.
_UNCHECKED = ("volumes", "resourceClaims")
_FEWEST_PLAUSIBLE_BYTES = 100_000


def warnings_about(obj: Object) -> Iterator[str]:
    if isinstance(obj, Node):
        yield from _taint_warnings(obj)
    if not (isinstance(obj, Pod) or template_path(obj)):
        return
    with suppress(msgspec.DecodeError, RecursionError):  # whoever reads that field reports it
        for path, warning in _field_warnings(obj.document(), (*template_path(obj), "spec")):
            yield f"{obj.origin}: {type(obj).__name__} {obj.name}: {dotted(path)}: {warning}"


def _taint_warnings(node: Node) -> Iterator[str]:
    for index, taint in enumerate(node.spec.taints):
        if taint.effect not in TAINT_EFFECTS:
            place = f"{node.origin}: Node {node.name}: spec.taints[{index}].effect"
            yield f"{place}: {quoted(taint.effect)} has no effect: write {listed(TAINT_EFFECTS, last='or')}"


def _field_warnings(document: Any, spec: Path) -> Iterator[tuple[Path, str]]:
    outer = [spec[:depth] for depth in range(len(spec))] + [(*spec[:-1], "metadata")]
    for path in outer:
        if isinstance(entries := lookup(document, *path), dict):
            for key in entries:
                if key in _BELONGS_IN:
                    yield (*path, key), _misplaced(key, spec)
                elif len(spec) > 1 and path == ("spec",) and near_miss(key, ["replicas"]):
                    yield (*path, key), 'no such field, so it has no effect; did you mean "replicas"?'
    yield from _struct_warnings(lookup(document, *spec), PodSpec, spec, spec)


def _struct_warnings(value: Any, struct: type, path: Path, spec: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _struct_warnings(item, struct, (*path, index), spec)
    if not isinstance(value, dict):
        return
    declared = declared_fields(struct)
    for key, item in value.items():
        if key not in declared:
            if key not in _UNDECLARED.get(struct, "").split() and (warning := _unknown(key, struct, spec)):
                yield (*path, key), warning
        elif struct is Resources and isinstance(item, dict):
            for name, written in item.items():
                if warning := _quantity_warning(name, written):
                    yield (*path, key, name), warning
        elif (inner := declared[key]) and key not in _UNCHECKED:
            yield from _struct_warnings(item, inner, (*path, key), spec)


def _unknown(key: str, struct: type, spec: Path) -> str | None:
    if key in _BELONGS_IN:
        return _misplaced(key, spec)
    undeclared = _UNDECLARED.get(struct, "").split()
    meant = near_miss(key, [*declared_fields(struct), *undeclared])
    if meant in declared_fields(struct):
        return f"no such field, so it has no effect; did you mean {quoted(meant)}?"
    # A pod or a container may have a field that is newer than we are.
    return None if meant or struct in (PodSpec, Container) else "no such field, so it has no effect"


def _misplaced(key: str, spec: Path) -> str:
    return f"it has no effect here, and belongs in {_BELONGS_IN[key].format(spec=dotted(spec))}"


def _quantity_warning(resource: str, written: object) -> str | None:
    if is_bytes(resource) and isinstance(written, str) and written.endswith("m"):
        with suppress(ValueError):
            # The API server itself prints 1.2Gi as 1288490188800m.
            if (size := parse_quantity(written) / 1000) < _FEWEST_PLAUSIBLE_BYTES:
                advice = f"did you mean {written[:-1]}Mi?"
                return f"{written} is {size:g} bytes, since m means thousandths; {advice}"
    return None
