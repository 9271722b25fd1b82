"""The reasons in the autoscalers' own messages, and the advice that each calls for."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kschedctl.api.event import Event
from kschedctl.autoscalers.records import CLUSTER_AUTOSCALER, KARPENTER, TITLES, Refusal, Why

_WIDEN = "Widen spec.template.spec.requirements of {owner}"
# A kind of refusal, a pattern, a summary and advice. In each pool's part, the first match counts.
_OF_KARPENTER = (
    (
        Why.LIMIT,
        r"exceed limits|limits have been ex",
        "{pool} is at its limits",
        "Raise spec.limits of {owner}.",
    ),
    (
        Why.TAINT,
        r"did not tolerate (?:taint \(taint=|taint )?([^\s;)]+)",
        "{pool} has the taint {0}, which the pod does not tolerate",
        "Tolerate {0}, if the pool is meant for the pod.",
    ),
    (
        Why.LABEL,
        r'label "([^"]+)" does not have known values',
        "{pool} does not declare the label {0}",
        "Add {0} to spec.template.metadata.labels of {owner}, or correct the pod's selector.",
    ),
    (
        Why.VOLUME,
        r"incompatible volume requirements",
        "{pool} has no node where the pod's volumes are",
        f"{_WIDEN} to the volume's zone.",
    ),
    (
        Why.LABEL,
        r"incompatible requirements, key ([^\s,]+),",
        "{pool} does not allow the {0} that the pod needs",
        f"{_WIDEN} for {{0}}, or change the pod's selector.",
    ),
    (
        Why.TOPOLOGY,
        r"unsatisfiable topology constraint for ([a-z -]+), key=([^\s,]+)",
        "{pool} has no {1} that the pod's {0} allows",
        f"{_WIDEN} for {{1}}, or loosen the pod's {{0}}.",
    ),
    (
        Why.MIN_VALUES,
        r"minValues requirement",
        "{pool} is left with too few types for minValues",
        f"{_WIDEN}.",
    ),
    (Why.SIZE, r"no instance type", "{pool} has no instance type that suits the pod", f"{_WIDEN}."),
    (Why.NO_TYPES, r"filtered out all", "no pool's requirements allow any instance type", f"{_WIDEN}."),
    (Why.VOLUME, r"failed to validate pvc|persistentvolumeclaim", "Karpenter cannot use the pod's claim", ""),
)
_OF_CLUSTER_AUTOSCALER = (
    (
        Why.LIMIT,
        r"max node group size reached",
        "{groups}: at the maximum size",
        "Raise the maximum size of the node group that should take the pod.",
    ),
    (
        Why.LIMIT,
        r"max total nodes in cluster reached",
        "the cluster has as many nodes as cluster-autoscaler allows",
        "Raise cluster-autoscaler's --max-nodes-total.",
    ),
    (
        Why.LIMIT,
        r"max cluster (.+?) limit reached",
        "the cluster is at its limit for {0}",
        "Raise the cluster-wide limit for {0}.",
    ),
    (
        Why.BACKOFF,
        r"in backoff after failed scale-up",
        "{groups}: in backoff after a failed scale-up",
        "Look for the cloud's error, such as a quota, in the ConfigMap cluster-autoscaler-status.",
    ),
    (Why.NOT_READY, r"not ready for scale-up", "{groups}: not ready for a scale-up", ""),
    (
        Why.SIZE,
        r"Insufficient ([\w./-]*\w)",
        "{groups}: too little {0} on a new node",
        "Lower the pod's request for {0}, or add a node group with more of it.",
    ),
    (
        Why.TAINT,
        r"node\(s\) had (?:untolerated )?taint",
        "{groups}: a taint that the pod does not tolerate",
        "Tolerate the taint of the node group that is meant for the pod.",
    ),
    (
        Why.LABEL,
        r"node\(s\) didn't match (?:Pod's )?node (?:affinity|selector)",
        "{groups}: not the labels that the pod selects",
        "Give a node group the labels that the pod selects. A group at zero must declare them.",
    ),
    (
        Why.VOLUME,
        r"node\(s\) (?:had volume node affinity conflict|didn't match PersistentVolume's)",
        "{groups}: not where the pod's volume is",
        "Add a node group in the volume's zone.",
    ),
    (
        Why.TOPOLOGY,
        r"node\(s\) didn't (?:match|satisfy) (?:existing )?pods? (affinity|anti-affinity|topology spread)",
        "{groups}: ruled out by pod {0}",
        "",
    ),
)


def reasons_in(autoscaler: str, event: Event) -> list[Refusal]:
    """Read a refusal. What is not recognised is passed on in the autoscaler's own words."""
    if event.reason == "FailedScaleUp":
        advice = "Remove the cloud's reason, such as a quota. The group is tried again within 30 minutes."
        return [Refusal(Why.BACKOFF, autoscaler, None, f"adding a node failed: {event.text}", advice=advice)]
    found = _of_pools(event.text) if autoscaler == KARPENTER else _of_groups(event.text)
    summary = f"{TITLES[autoscaler]} adds no node: {event.text}"
    return list(dict.fromkeys(found)) or [Refusal(Why.IGNORED, autoscaler, None, summary)]


def _of_pools(text: str) -> Iterator[Refusal]:
    for part in text.split("; "):
        name = next(iter(re.findall(r'(?:nodepool:? "|NodePool=)([\w.-]+)', part)), None)
        pool, owner = (f"pool {name}", f"NodePool {name}") if name else ("a pool", "a NodePool")
        for why, pattern, *texts in _OF_KARPENTER:
            if match := re.search(pattern, part):
                summary, advice = (each.format(*match.groups(), pool=pool, owner=owner) for each in texts)
                yield Refusal(why, KARPENTER, name, summary, "".join(match.groups()[-1:]), advice=advice)
                break


def _of_groups(text: str) -> Iterator[Refusal]:
    for why, pattern, summary, advice in _OF_CLUSTER_AUTOSCALER:
        for match in re.finditer(rf"(?:(\d+) )?{pattern}", text):
            count, *subjects = match.groups("1")
            groups = f"{count} node group{'s' * (count != '1')}"
            said, advised = (each.format(*subjects, groups=groups) for each in (summary, advice))
            yield Refusal(why, CLUSTER_AUTOSCALER, None, said, "".join(subjects), advice=advised)
