"""An extender's filter, prioritize and preempt calls. The bind verb is never called."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import orjson

from kschedctl.api.meta import Document
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints, ints
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.extenders import Evictions, Extender, FilterReply
from kschedctl.framework.status import PluginError, unresolvable, unschedulable
from kschedctl.phrases import quoted
from kschedctl.plugins.extender import wire
from kschedctl.plugins.extender.transport import Tls, UnreachableError, post

T = TypeVar("T")
# Keeps a weighted score inside 64 bits.
_HIGHEST_SCORE = 2**24


@dataclass
class HTTPExtender(Extender):
    """An extender from the config. It makes no call, and changes no decision, until it has an `address`."""

    name: str
    url: str
    # By `filter`, `prioritize` and `preempt`.
    verbs: Mapping[str, str]
    weight: int
    ignorable: bool
    binds: bool
    node_cache_capable: bool
    managed_resources: frozenset[str]
    timeout: float
    tls: Tls
    address: str | None = None
    # Told of every failed call, even those that upstream passes over.
    on_error: Callable[[str], object] = str
    _unreachable: UnreachableError | None = None

    @property
    def is_called(self) -> bool:
        return self.address is not None

    def is_interested(self, pod: Pod) -> bool:
        resources = (container.resources for _, _, container in pod.spec.all_containers())
        named = {name for each in resources for name in (*each.requests, *each.limits)}
        return not self.managed_resources or not self.managed_resources.isdisjoint(named)

    def filter(self, cycle: Cycle, nodes: Ints) -> FilterReply | None:
        if not self._calls("filter"):
            return None
        reply = self._call("filter", wire.FilterResult, self._args(cycle, nodes)) or wire.FilterResult()
        if reply.error:
            raise self._failed(reply.error)
        by_names = self.node_cache_capable and reply.node_names is not None
        names = (reply.node_names or []) if by_names else [node.metadata.name for node in reply.nodes.items]
        rows = _rows(cycle, nodes)
        if unknown := next((name for name in names if name not in rows), None):
            raise self._failed(
                f"extender {quoted(self.url)} claims a filtered node {quoted(unknown)} which is not found "
                "in the input node list"
            )
        reasons = {name: unschedulable(reason) for name, reason in reply.failed_nodes.items()}
        reasons |= {
            name: unresolvable(reason) for name, reason in reply.failed_and_unresolvable_nodes.items()
        }
        kept = np.unique(ints(rows[name] for name in names if name in rows))
        return FilterReply(
            kept, {rows[name]: status for name, status in reasons.items() if name in rows}, not by_names
        )

    def prioritize(self, cycle: Cycle, nodes: Ints) -> Ints | None:
        if not self._calls("prioritize"):
            return None
        scores = dict.fromkeys(_rows(cycle, nodes), 0)
        for entry in self._call("prioritize", list[wire.HostPriority], self._args(cycle, nodes)) or ():
            if entry.host in scores:
                scores[entry.host] += max(min(entry.score, _HIGHEST_SCORE), -_HIGHEST_SCORE)
        return ints(scores.values())

    def process_preemption(
        self, cycle: Cycle, victims: Mapping[int, Evictions]
    ) -> dict[int, Evictions] | None:
        if not self._calls("preempt"):
            return None

        def as_sent(pod: Pod) -> Document:
            return {"UID": wire.uid_of(pod)} if self.node_cache_capable else wire.pod_as_sent(pod)

        proposal = {
            cycle.cluster.nodes[node].name: {"Pods": list(map(as_sent, pods)), "NumPDBViolations": violations}
            for node, (pods, violations) in victims.items()
        }
        args = {"Pod": wire.pod_as_sent(cycle.pod), "NodeNameToVictims": None, "NodeNameToMetaVictims": None}
        args["NodeNameToMetaVictims" if self.node_cache_capable else "NodeNameToVictims"] = proposal
        reply = self._call("preempt", wire.PreemptionResult, args) or wire.PreemptionResult()
        return dict(
            self._evictions(cycle, name, each) for name, each in reply.node_name_to_meta_victims.items()
        )

    def _evictions(self, cycle: Cycle, name: str, victims: wire.MetaVictims) -> tuple[int, Evictions]:
        cluster = cycle.cluster
        if (node := cluster.node_row(name)) is None:
            raise self._failed(f"nodeinfo not found for node name {quoted(name)}")
        pods = {wire.uid_of(pod): pod for pod in cluster.residents(node)}
        for uid in (each.uid for each in victims.pods if each.uid not in pods):
            raise self._failed(
                f"extender: {self.url} claims to preempt pod (UID: &{{{uid}}}) on node: {name}, "
                "but the pod is not found on that node"
            )
        return node, Evictions(
            tuple(dict.fromkeys(pods[each.uid] for each in victims.pods)), victims.num_pdb_violations
        )

    def _args(self, cycle: Cycle, nodes: Ints) -> Document:
        args: Document = {"Pod": wire.pod_as_sent(cycle.pod), "Nodes": None, "NodeNames": None}
        if self.node_cache_capable:
            return args | {"NodeNames": list(_rows(cycle, nodes))}
        items = [wire.object_as_sent(cycle.cluster.nodes[row]) for row in nodes.tolist()]
        return args | {"Nodes": {"metadata": {}, "items": items}}

    def _calls(self, verb: str) -> bool:
        return self.is_called and bool(self.verbs[verb])

    def _call(self, verb: str, wanted: type[T], args: Document) -> T | None:
        if self._unreachable is not None:  # or a thousand pods would each wait out the timeout
            raise self._unreachable
        url = f"{(self.address or '').rstrip('/')}/{self.verbs[verb]}"
        try:
            return wire.decode_reply(
                wanted, post(url, self.verbs[verb], orjson.dumps(args), self.timeout, self.tls), url
            )
        except PluginError as error:
            self._unreachable = error if isinstance(error, UnreachableError) else None
            raise self._failed(str(error)) from None

    def _failed(self, message: str) -> PluginError:
        self.on_error(message)
        return PluginError(message)


def _rows(cycle: Cycle, nodes: Ints) -> dict[str, int]:
    return {cycle.cluster.nodes[row].name: row for row in nodes.tolist()}
