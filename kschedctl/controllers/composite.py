"""Operators' workloads: for each part that the kind expands into, a number of pods of one template."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from kschedctl.api.affinity import REQUIRED
from kschedctl.api.caveats import CaveatCode
from kschedctl.api.changes import Edit, apply_edits
from kschedctl.api.controllers import WORKLOAD_KINDS
from kschedctl.api.decoding import describe_decode_error
from kschedctl.api.meta import Document, Object
from kschedctl.api.operators import Part
from kschedctl.api.paths import dotted
from kschedctl.api.pod import Pod
from kschedctl.controllers.base import Controller
from kschedctl.controllers.making import with_added
from kschedctl.controllers.manifest import generated
from kschedctl.controllers.revisions import Revision
from kschedctl.controllers.specs import Template
from kschedctl.options import MOST_PODS

_SUSPENDED = (("spec", "suspend"), ("spec", "runPolicy", "suspend"))
_SURGE = ("spec", "rolloutStrategy", "rollingUpdateConfiguration", "maxSurge")
_ENDINGS = ("Completed", "Complete", "Succeeded", "Failed")


class _Group(NamedTuple):
    part: Part
    number: int
    names: dict[str, None]


class CompositeController(Controller):
    """Stands in for any operator. A changed part loses its pods before it gets new ones."""

    @property
    def strategy(self) -> str:
        return "Recreate"

    @cached_property
    def parts(self) -> list[Part]:
        manifest, kind = self.manifest, WORKLOAD_KINDS[self.manifest.kind]
        is_scaled = self.replicas is not None and kind.has_scale
        document = manifest.scaled_to(self.replicas) if is_scaled else manifest.document
        assert kind.parts is not None
        try:
            parts = [part for part in kind.parts(document, manifest.obj.metadata) if part.size * part.groups]
        except msgspec.ValidationError as error:
            raise manifest.error(describe_decode_error(error)) from None
        for part in parts:
            if not manifest.decoded(Template, part.path).spec.containers and not part.containers:
                raise manifest.error(f"{dotted(part.path)}: there is no pod template")
        if sum(part.size * part.groups for part in parts) > MOST_PODS:
            raise manifest.error(f"spec: it makes more than {MOST_PODS:,} pods")
        return parts

    @cached_property
    def wanted(self) -> int:
        return sum(group.part.size for group in self._groups)

    def start(self) -> None:
        self._held = {group.part.name for group in self._groups if group.part.after and not group.names}
        self.simulation.later.append(_Dependencies(self))
        if self.is_update and self.manifest.at(_SURGE) not in (None, 0, "0%"):
            self.simulation.add_caveat(
                CaveatCode.ROLLOUT_SURGE,
                f"{self.manifest} is updated in place here. Its maxSurge needs room for more groups.",
            )
        super().start()

    def next_pod(self) -> Pod:
        return self.representative_pods()[-1]

    def representative_pods(self) -> list[Pod]:
        if not self.parts:
            raise self.manifest.error("it would make no pod")
        return [self._pod(part, 0) for part in self.parts]

    def source_of(self, pod: Pod) -> Object:
        return self._views[next(part for part in self.parts if part.selector.matches(pod.labels)).path]

    def step(self) -> bool:
        grouped = {name for group in self._groups for name in group.names}
        if self.delete(self.pods([name for name in (*self.old, *self.new) if name not in grouped])):
            return True
        made = False
        for part, number, names in self._groups:
            missing = 0 if part.name in self._held else part.size - len(names)
            model = self._pod(part, number) if missing else None
            for pod in (model.renamed(self._name(part)) for _ in range(missing) if model):
                if self.create(pod):
                    names[pod.name], made = None, True
        return made

    def release(self) -> bool:
        """Start a part that has waited for others to end, and tell whether there was one."""
        parts = (part for part in self.parts if part.name in self._held and self._held.isdisjoint(part.after))
        for part in parts:
            earlier = [group for group in self._groups if group.part.name in part.after]
            if all(
                sum(bool(p.spec.node_name) for p in self.pods(each.names)) == each.part.size
                for each in earlier
            ):
                self.complete(name for group in earlier for name in group.names)
                self._held.remove(part.name)
                return True
        return False

    @cached_property
    def _groups(self) -> list[_Group]:
        """Deal the pods that may stay out to their parts' groups."""
        groups = []
        for part in self.parts if self._is_active else ():
            own = [pod.name for pod in self.current if part.selector.matches(pod.labels)]
            shares = (own[number * part.size :][: part.size] for number in range(part.groups))
            groups += [_Group(part, number, dict.fromkeys(names)) for number, names in enumerate(shares)]
        return groups

    @property
    def _is_active(self) -> bool:
        conditions = self.live and self.live.at(("status", "conditions"))
        has_ended = isinstance(conditions, list) and any(
            isinstance(each, dict) and each.get("type") in _ENDINGS and each.get("status") == "True"
            for each in conditions
        )
        is_over = has_ended and all(map(self._is_unchanged, self.parts))
        return not is_over and not any(map(self.manifest.at, _SUSPENDED))

    @cached_property
    def _views(self) -> dict[tuple[str | int, ...], Object]:
        return {part.path: replace(self.manifest.obj, template_in_view=part.path) for part in self.parts}

    @cached_property
    def sidecars(self) -> dict[str, list[Document]]:
        return {}

    def _name(self, part: Part) -> str:
        return self.maker.name("-".join(filter(None, (self.manifest.obj.name, part.name))))

    def _pod(self, part: Part, group: int) -> Pod:
        template = with_added(self.manifest.at(part.path) or {}, {"containers": list(part.containers)})
        labels = dict(part.labels)
        if part.exclusive_key:
            labels[part.group_label] = key = generated(
                zlib.crc32(f"{self.manifest.obj.key}/{part.name}/{group}".encode()), 10
            )
            apply_edits(template, _exclusive(part, key))
        return self.maker.pod(template, self._name(part), self.manifest.obj, labels)

    def _is_unchanged(self, part: Part) -> bool:
        """Tell whether the stored object has the part's template. Without the object, it is taken to."""
        if self.live is None:
            return True
        now, then = (Revision(each.at(part.path) or {}, None) for each in (self.manifest, self.live))
        return now.is_alike(then) if self.simulation.coverage.scrubbed else now.matches(then)

    def _current_pods(self) -> list[Pod]:
        kept = [part.selector for part in self.parts if self._is_unchanged(part)]
        return [pod for pod in self.before if any(selector.matches(pod.labels) for selector in kept)]


class _Dependencies(NamedTuple):
    controller: CompositeController

    def reconcile(self) -> bool:
        return self.controller.release()


def _exclusive(part: Part, key: str) -> Iterator[Edit]:
    """Yield the rules by which a group keeps to one domain, and keeps every other group out of it."""
    same = {"key": part.group_label, "operator": "In", "values": [key]}
    others = [{"key": part.group_label, "operator": "Exists"}, same | {"operator": "NotIn"}]
    for kind, expressions in (("podAffinity", [same]), ("podAntiAffinity", others)):
        term = {"labelSelector": {"matchExpressions": expressions}, "topologyKey": part.exclusive_key}
        yield Edit("append", ("spec", "affinity", kind, REQUIRED), term)
