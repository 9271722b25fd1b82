"""What a manifest changes against the cluster, in the fields that decide where its pods go."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kschedctl.admission.defaulting import with_defaults
from kschedctl.api.affinity import SOFT, PodAffinityRules
from kschedctl.api.controllers import WORKLOAD_KINDS, Workload
from kschedctl.api.pod import Pod, PodSpec
from kschedctl.api.quantity import format_resource
from kschedctl.api.requests import pod_requests, sizing
from kschedctl.api.versions import Behaviours
from kschedctl.controllers.base import Controller
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.registry import spec_of
from kschedctl.controllers.specs import (
    ClaimTemplate,
    DaemonSetSpec,
    DeploymentSpec,
    Spec,
    StatefulSetSpec,
    Strategy,
)
from kschedctl.phrases import listed


class Difference(NamedTuple):
    field: str
    # Each is empty where the workload has none.
    before: str
    after: str


def differences_of(controller: Controller) -> list[Difference]:
    """List what changes in a workload that exists. A new one has its count and its requests."""
    live, behaviours = controller.live, controller.simulation.behaviours
    templates = (live and live.path and live.spec(Spec).template, controller.spec.template)
    kind = WORKLOAD_KINDS.get(controller.manifest.kind)
    size = "replicas" if kind and kind.has_scale and not kind.parts else "pods"
    if controller.live is None and not controller.before:
        requests = _requests(templates[1].spec, behaviours) if templates[1] else ""
        return [
            Difference(size, "", f"{controller.wanted:,}"),
            *[Difference("requests", "", requests)] * bool(requests),
        ]
    count = getattr(getattr(live and live.obj, "spec", None), "replicas", None)
    found = [
        Difference(size, f"{len(controller.before) if count is None else count:,}", f"{controller.wanted:,}")
    ]
    if live and templates[0] and templates[1]:
        before, after = (dict(_described(each.spec, behaviours)) for each in templates if each)
        found += (Difference(field, before[field], after[field]) for field in before)
        if (
            before == after
            and live.revision_label
            and not controller.manifest.revision.matches(live.revision)
        ):
            fields = listed(controller.manifest.revision.changed_fields(live.revision))
            found.append(Difference("template", "", f"changed in {fields}"))
    if live and live.path:
        now = dict(_settings(controller.manifest))
        found += (Difference(field, then, now[field]) for field, then in _settings(live) if field in now)
    return [each for each in found if each.before != each.after]


def _settings(manifest: WorkloadManifest) -> Iterator[tuple[str, str]]:
    """Describe the fields beside the template that pace an update, or that may not change."""
    spec, obj = spec_of(manifest), manifest.applied
    if isinstance(obj, Workload) and obj.spec.selector is not None:
        yield "selector", str(obj.spec.selector)
    if isinstance(spec, DeploymentSpec):
        yield "strategy", _pace(spec.strategy, "25%", "25%")
        yield "paused", str(spec.paused).lower()
    if isinstance(spec, DaemonSetSpec | StatefulSetSpec):
        yield "updateStrategy", _pace(spec.update_strategy, 0, 1)
    if isinstance(spec, StatefulSetSpec):
        yield "volumeClaimTemplates", "; ".join(map(_claim, spec.volume_claim_templates))
        yield "serviceName", spec.service_name
        yield "podManagementPolicy", spec.pod_management_policy


def _pace(strategy: Strategy, surge: int | str, unavailable: int | str) -> str:
    """Name a strategy, with the limits that are not at the given defaults."""
    limits = strategy.limits
    settings = (
        ("maxSurge", limits.max_surge, surge),
        ("maxUnavailable", limits.max_unavailable, unavailable),
        ("partition", limits.partition, 0),
    )
    chosen = (f"{name} {value}" for name, value, default in settings if value not in (None, default))
    return ", ".join([strategy.name, *chosen])


def _claim(template: ClaimTemplate) -> str:
    spec = template.spec
    size = str(spec.resources.requests.get("storage", ""))
    return ", ".join(
        filter(None, (template.metadata.name, size, spec.storage_class_name, *spec.access_modes))
    )


def _requests(spec: PodSpec, behaviours: Behaviours) -> str:
    amounts = pod_requests(sizing(with_defaults(Pod(spec), behaviours)), behaviours.accounting)
    return ", ".join(format_resource(name, amount) for name, amount in sorted(amounts.items()) if amount)


def _described(spec: PodSpec, behaviours: Behaviours) -> Iterator[tuple[str, str]]:
    nodes, ports = spec.affinity.node_affinity, (p.host_port for c in spec.containers for p in c.ports)
    spread = (
        f"{each.topology_key} within {each.max_skew}" + " if possible" * (each.when_unsatisfiable == SOFT)
        for each in spec.topology_spread_constraints
    )
    tolerated = (
        f"{each.key or 'any'}{f'={each.value}' * bool(each.value)}{f':{each.effect}' * bool(each.effect)}"
        for each in spec.tolerations
    )
    claims = (
        each.persistent_volume_claim.claim_name for each in spec.volumes if each.persistent_volume_claim
    )
    yield "images", ", ".join(each.image for each in spec.containers)
    yield "requests", _requests(spec, behaviours)
    yield "nodeSelector", ", ".join(f"{key}={value}" for key, value in sorted(spec.node_selector.items()))
    yield (
        "nodeAffinity",
        "; ".join(
            [
                *[str(nodes.required)] * bool(nodes.required),
                *(f"{each.preference} if possible" for each in nodes.preferred),
            ]
        ),
    )
    yield "podAffinity", _pod_rules(spec.affinity.pod_affinity)
    yield "podAntiAffinity", _pod_rules(spec.affinity.pod_anti_affinity)
    yield "topologySpreadConstraints", "; ".join(spread)
    yield "tolerations", ", ".join(tolerated)
    yield "host ports", ", ".join(map(str, filter(None, ports)))
    yield "claims", ", ".join(claims)
    yield from {
        "priorityClassName": spec.priority_class_name,
        "runtimeClassName": spec.runtime_class_name,
        "nodeName": spec.node_name,
    }.items()


def _pod_rules(rules: PodAffinityRules) -> str:
    terms = [
        *((term, "") for term in rules.required),
        *((each.pod_affinity_term, " if possible") for each in rules.preferred),
    ]
    return "; ".join(
        f"{term.label_selector or 'no pod'} by {term.topology_key}{remark}" for term, remark in terms
    )
