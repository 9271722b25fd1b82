"""From a NodeClaim, ours or a real one, to the node that comes of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import cache

from msgspec.structs import replace

from kschedctl.api.autoscaling import NODE_POOL, NodeClaim
from kschedctl.api.maps import ResourceList
from kschedctl.api.node import INSTANCE_TYPE, OUTAGES, ZONE, Node, NodeStatus, Taint
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import scheduler_amounts
from kschedctl.autoscalers.daemons import runs_on
from kschedctl.autoscalers.events import failed_launches, pool_in_name
from kschedctl.autoscalers.instance_types import quantities
from kschedctl.autoscalers.karpenter.bins import Claim
from kschedctl.autoscalers.karpenter.catalogue import Types
from kschedctl.autoscalers.karpenter.node_claims import pool_of
from kschedctl.autoscalers.karpenter.pools import Template, pool_named
from kschedctl.autoscalers.karpenter.requirements import ALIASES, Requirements
from kschedctl.autoscalers.launches import Launch, finish_starting, free_names, launch
from kschedctl.autoscalers.node_facts import INITIALIZED, REGISTERED
from kschedctl.autoscalers.node_template import NodeTemplate, new_node
from kschedctl.simulation.simulation import Simulation

# A NodeClaim names at most so many types.
_MOST_OPTIONS = 600
_RECENTLY = timedelta(minutes=10)
_PASSING_TAINTS = (
    *OUTAGES,
    "node.cloudprovider.kubernetes.io/uninitialized",
    "karpenter.sh/unregistered",
    "readiness.k8s.io/",
)


class Launcher:
    """Adds the nodes of one pass. Claims with the same options share the work."""

    def __init__(self, simulation: Simulation, daemons: Sequence[Pod]) -> None:
        self._simulation, self._cluster, self._daemons = simulation, simulation.cluster, daemons
        self._names = cache(lambda pool: free_names(self._cluster, pool))
        self._blueprint = cache(self._make_blueprint)
        self._csi_nodes: dict[str | None, NodeTemplate] = {}

    def launch(self, claim: Claim) -> str:
        """Add the node of one of our claims, and return its name."""
        request, model = self._blueprint(claim.template, claim.types, claim.requirements)
        name, pods = next(self._names(claim.template.name)), tuple(pod.key for pod in claim.pods)
        launch(self._simulation, replace(request, meant_for=pods), model, name)
        return name

    def let_arrive(self, claim: NodeClaim, node: Node | None, template: Template | None) -> str | None:
        """Make a real claim's node what it will be when ready. Return its name, or None if it is unknown."""
        labels = {**claim.labels, **(node.labels if node else {}), NODE_POOL: pool_of(claim)}
        labels |= {REGISTERED: "true", INITIALIZED: "true"}
        types, zones = ((labels[key],) if key in labels else () for key in (INSTANCE_TYPE, ZONE))
        request = Launch(
            pool=pool_named(pool_of(claim)), instance_types=types, zones=zones, is_on_its_way=True
        )
        if node is not None:
            taints = (each for each in node.spec.taints if not _passes(each, claim))
            finish_starting(self._cluster, request, new_node(node.name, labels, taints, _status(claim, node)))
            return node.name
        if claim.status.allocatable:
            model = self._model(
                labels, claim.spec.taints, NodeStatus(claim.status.capacity, claim.status.allocatable)
            )
        elif template is not None and (blueprint := self._of_a_fresh(claim, template)):
            request, model = replace(blueprint[0], is_on_its_way=True), blueprint[1]
        else:
            return None
        launch(self._simulation, request, model, claim.name)
        return claim.name

    def _of_a_fresh(self, claim: NodeClaim, template: Template) -> tuple[Launch, NodeTemplate] | None:
        """Launch a claim for which the cloud has yet to pick a type, as we would our own."""
        catalogue = template.catalogue
        wanted = template.requirements & Requirements.of(claim.spec.requirements)
        types = catalogue.meeting(wanted) & catalogue.holding(
            scheduler_amounts(claim.spec.resources.requests)
        )
        return self._blueprint(template, types, wanted) if types else None

    def _make_blueprint(
        self, template: Template, types: Types, wanted: Requirements
    ) -> tuple[Launch, NodeTemplate]:
        catalogue = template.catalogue
        choices = catalogue.ranked(types, wanted)[:_MOST_OPTIONS]
        zones = [choices[0].place.zone, *sorted(place.zone for place in catalogue.places(wanted, types))]
        request = Launch(
            pool=pool_named(template.name),
            instance_types=tuple(each.instance_type.name for each in choices),
            zones=tuple(dict.fromkeys(filter(None, zones))),
            notes=tuple(_notes(template, len(choices))),
            doubts=tuple(self._doubts(template.name)),
        )
        chosen = choices[0].instance_type
        status = NodeStatus(quantities(chosen.capacity), quantities(chosen.allocatable))
        return request, self._model(catalogue.labels_of(choices[0], wanted), template.taints, status)

    def _doubts(self, pool: str) -> Iterator[str]:
        now, failures = self._simulation.basis.now, self._cluster.cached_index(failed_launches)
        times = (event.last_seen for name, event in failures.items() if pool_in_name(name) == pool)
        if any(now is None or time is None or now - time < _RECENTLY for time in times):
            yield f"The cloud has just had no capacity for pool {pool}. What is sold out cannot be known."

    def _model(self, labels: Mapping[str, str], taints: Iterable[Taint], status: NodeStatus) -> NodeTemplate:
        cluster = self._cluster
        aliased = {alias: labels[key] for alias, key in ALIASES.items() if key in labels}
        peer = cluster.nodes[0].status if len(cluster.nodes) else status
        status = replace(status, node_info=peer.node_info, declared_features=peer.declared_features)
        node = new_node("", {**aliased, **labels}, taints, status)
        if (kind := labels.get(INSTANCE_TYPE)) not in self._csi_nodes:
            self._csi_nodes[kind] = NodeTemplate.described(cluster, node)
        daemons = (each for each in self._daemons if runs_on(each, node))
        return NodeTemplate(node, [*self._csi_nodes[kind].objects, *daemons])


def _notes(template: Template, options: int) -> Iterator[str]:
    catalogue = template.catalogue
    if not catalogue.is_complete:
        yield "Only the instance types that the cluster shows were tried. The cloud may pick another."
    elif options > 1 and not catalogue.has_prices:
        yield "No prices are known, so the smallest type that fits is taken as the one launched."
    if template.pool.status.condition("NodeRegistrationHealthy").status == "False":
        yield f"The last nodes of pool {template.name} did not join the cluster, and the next may not either."


def _passes(taint: Taint, claim: NodeClaim) -> bool:
    is_declared = any(
        (each.key, each.effect) == (taint.key, taint.effect) for each in claim.spec.startup_taints
    )
    return is_declared or taint.key.startswith(_PASSING_TAINTS)


def _status(claim: NodeClaim, node: Node) -> NodeStatus:
    """Fill in from the claim what the node does not report yet, such as its GPUs."""

    def completed(own: ResourceList, expected: ResourceList) -> ResourceList:
        return ResourceList(own | {name: amount for name, amount in expected.items() if not own.get(name)})

    capacity = completed(node.status.capacity, claim.status.capacity)
    allocatable = completed(node.allocatable, claim.status.allocatable)
    return replace(node.status, capacity=capacity, allocatable=allocatable)
