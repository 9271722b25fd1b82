"""Failures in a pod's claims that no choice of devices would mend."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from kschedctl.api.changes import Edit, Patch
from kschedctl.api.devices import Option, Request, ResourceClaim, ResourceClaimTemplate
from kschedctl.api.paths import Path
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.nodes import everywhere
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Barrier, Failure
from kschedctl.framework.remedy import IF_A_TYPO, Kind, Remedy
from kschedctl.framework.status import Status, unresolvable
from kschedctl.phrases import did_you_mean, listed, near_miss, quoted
from kschedctl.plugins.dynamic_resources.claims import Use, recorded_claim
from kschedctl.plugins.dynamic_resources.plan import Plan, UnallocatedClaim

ELSEWHERE = unresolvable("resourceclaim not available on the node")


def editing(wanted: UnallocatedClaim, *edits: Edit) -> tuple[Patch]:
    """Patch the claim, or its template if the claim is not made yet. The paths start at `devices`."""
    template = wanted.use.template if wanted.use else None
    root = ("spec", "spec", "devices") if template else ("spec", "devices")
    moved = tuple(Edit(edit.action, (*root, *edit.path), edit.value) for edit in edits)
    return (Patch(template or wanted.claim, moved),)


def path_of(wanted: UnallocatedClaim, request: Request, option: Option) -> Path:
    path: Path = ("requests", wanted.devices.requests.index(request))
    if request.first_available:
        return (*path, "firstAvailable", request.first_available.index(option))
    return (*path, "exactly") if request.exactly else path


def is_unshared(pod: Pod, claim: ResourceClaim) -> bool:
    """Tell whether the claim is reserved for no other pod."""
    return all(consumer.name == pod.name for consumer in claim.status.reserved_for)


@dataclass(eq=False)
class ClaimFailure(Failure):
    use: Use

    def field(self) -> Path:
        return self.use.field


@dataclass(eq=False)
class Unready(ClaimFailure):
    """A claim that is missing, being deleted or another pod's. It keeps the pod out of the queue."""

    reason: str
    words: str
    hint: str

    barrier = Barrier.POD

    @property
    def status(self) -> Status:
        return unresolvable(self.reason)

    def problem(self) -> str:
        return self.words

    def advice(self) -> str:
        return self.hint


def unready_claims(cycle: Cycle, plan: Plan) -> Iterator[Unready]:
    for use in plan.uses:
        if (texts := _why_unready(cycle, use)) is not None:
            yield Unready(cycle, View.of_all(cycle.cluster), everywhere(cycle.cluster), use, *texts)


def _why_unready(cycle: Cycle, use: Use) -> tuple[str, str, str] | None:
    """Return upstream's reason, our own and our advice, if the claim keeps the pod out of the queue."""
    pod, claim, template = cycle.pod, use.claim, use.entry.resource_claim_template_name
    key = f"{pod.namespace}/{use.name}"
    if claim is None:
        is_unmade = template and recorded_claim(pod, use.entry) is None
        kind, name = (ResourceClaimTemplate, template) if is_unmade else (ResourceClaim, use.name)
        guess = did_you_mean(name, (each.name for each in cycle.cluster.all(kind, pod.namespace)))
        not_created = f'pod "{pod.key}": ResourceClaim not created yet'
        return (
            not_created if is_unmade else f"could not find ResourceClaim {quoted(key)}",
            f"{kind.__name__} {pod.namespace}/{name} does not exist{guess}",
            f"Create the {kind.__name__} in namespace {pod.namespace}. The pod is not tried until then.",
        )
    if claim.terminating:
        hint = "Wait until the claim is gone, and create it again."
        return f"resourceclaim {quoted(claim.name)} is being deleted", f"claim {key} is being deleted", hint
    if template and (claim.controller is None or claim.controller.uid != pod.metadata.uid):
        reason = f"ResourceClaim {key} was not created for pod {pod.key} (pod is not owner)"
        return reason, f"claim {key} was made for another pod", "Create the pod again, to get it a new claim."
    return None


@dataclass(eq=False)
class NoClass(Failure):
    wanted: UnallocatedClaim
    request: Request
    option: Option
    known: list[str]

    barrier = Barrier.POD

    @property
    def status(self) -> Status:
        name, class_name = self.request.name_of(self.option), self.option.device_class_name
        return unresolvable(f"request {name}: device class {class_name} does not exist")

    def problem(self) -> str:
        return f"DeviceClass {quoted(self.option.device_class_name)} does not exist"

    def field(self) -> Path:
        return self.wanted.field

    def notes(self, nodes: Ints) -> Iterator[str]:
        yield f"The cluster has {listed(self.known, 6)}." if self.known else "The cluster has no DeviceClass."

    def remedies(self, node: int) -> Iterator[Remedy]:
        if meant := near_miss(self.option.device_class_name, self.known):
            edit = Edit("set", (*path_of(self.wanted, self.request, self.option), "deviceClassName"), meant)
            yield Remedy(
                Kind.CORRECT_TYPO,
                meant,
                f"correct the device class to {meant}",
                editing(self.wanted, edit),
                IF_A_TYPO,
            )

    def advice(self) -> str:
        return "A device driver brings its DeviceClass: check that it is installed."


@dataclass(eq=False)
class AllocatedElsewhere(ClaimFailure):
    claim: ResourceClaim

    status = ELSEWHERE

    def problem(self) -> str:
        devices = listed(f"{result.pool}/{result.device}" for result in self.claim.results)
        return f"claim {self.claim.name} has {devices or 'its devices'} already, out of the node's reach"

    def notes(self, nodes: Ints) -> Iterator[str]:
        if is_unshared(self.cycle.pod, self.claim):
            yield (
                f"No other pod uses claim {self.claim.key}. If the pod fits nowhere, the scheduler frees "
                "the claim's devices and tries again, which may well succeed."
            )
        else:
            users = listed(consumer.name for consumer in self.claim.status.reserved_for)
            yield f"Claim {self.claim.key} keeps its devices for as long as it is used by {users}."

    def advice(self) -> str:
        return "Pods that share a claim share its devices. For devices of its own, give each a template."
