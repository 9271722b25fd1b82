"""The parts that every report has."""

from __future__ import annotations

from collections.abc import Iterator

from kschedctl.api.meta import Document
from kschedctl.questions.decision import Answer, Decision
from kschedctl.render.page import Block, Heading, Item, Items, Paragraph, Span, Tone

API_VERSION = "kschedctl/v1"
_SHORT_NAMES = {
    "NodeUnschedulable": "Cordon",
    "NodeName": "Name",
    "TaintToleration": "Taints",
    "NodeAffinity": "Selector",
    "NodePorts": "Ports",
    "NodeResourcesFit": "Resources",
    "VolumeRestrictions": "Disks",
    "NodeVolumeLimits": "Attach",
    "VolumeBinding": "Volumes",
    "VolumeZone": "Zone",
    "PodTopologySpread": "Spread",
    "InterPodAffinity": "Affinity",
    "DynamicResources": "Devices",
    "NodeResourcesBalancedAllocation": "Balance",
    "ImageLocality": "Images",
}


def short_name(plugin: str) -> str:
    """For the head of a column."""
    return _SHORT_NAMES.get(plugin, plugin)


def footer(answer: Answer) -> Iterator[Block]:
    if answer.caveats:
        yield Heading("Caveats")
        yield Items(
            [Item([caveat.message, Span(f" ({caveat.code})", Tone.WARNING)]) for caveat in answer.caveats]
        )
    basis = answer.basis
    config = f"the config {basis.config}" if basis.config else "the default scheduler config assumed"
    yield Paragraph(
        [
            Span(
                f"From {basis.source}; Kubernetes {basis.version} ({basis.version_source}); {config}.",
                Tone.FAINT,
            )
        ]
    )


def envelope(kind: str, answer: Answer) -> Document:
    return {
        "apiVersion": API_VERSION,
        "kind": kind,
        "kubernetesVersion": str(answer.basis.version),
        "source": answer.basis.source,
        "config": answer.basis.config,
        "caveats": [{"code": str(caveat.code), "message": caveat.message} for caveat in answer.caveats],
    }


def decision_document(decision: Decision) -> Document:
    return {
        "namespace": decision.namespace,
        "name": decision.name,
        "outcome": str(decision.outcome),
        "node": decision.node,
        "message": decision.message,
        "victims": list(decision.victims),
        "observed": decision.observed and decision.observed._asdict(),
    }
