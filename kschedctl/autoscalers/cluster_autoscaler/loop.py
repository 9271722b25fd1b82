"""One loop of cluster-autoscaler: the pods that it acts on, and the one scale-up that it makes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from msgspec.structs import replace

from kschedctl.api.meta import annotations_of
from kschedctl.api.node import INSTANCE_TYPE, ZONE
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.cluster_autoscaler.balancing import are_similar, shared_out
from kschedctl.autoscalers.cluster_autoscaler.estimator import Snapshot, equivalence_groups
from kschedctl.autoscalers.cluster_autoscaler.expanders import Choice, Option, choose
from kschedctl.autoscalers.cluster_autoscaler.groups import Group, Survey
from kschedctl.autoscalers.cluster_autoscaler.limits import MAX_NODES, cluster_limits, room_within
from kschedctl.autoscalers.cluster_autoscaler.templates import as_simulated, lasting
from kschedctl.autoscalers.launches import Launch, finish_starting, free_names, launch
from kschedctl.autoscalers.node_facts import age_of
from kschedctl.autoscalers.node_template import NodeTemplate, new_node
from kschedctl.autoscalers.protection import duration
from kschedctl.autoscalers.waiting import why_ignored
from kschedctl.cluster.measures import Outranked
from kschedctl.framework.profile import Profile
from kschedctl.phrases import counted, listed, roughly

_DELAY = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay"
_OWN_CONFIG = "cluster-autoscaler has a scheduler config of its own. The default was assumed."


def why_left_alone(survey: Survey, pod: Pod) -> str | None:
    """Say why the autoscaler does not act on a pod, as the end of `it ignores ...`."""
    if pod.priority < (least := survey.flags.cutoff):
        return f"a pod with a priority below {least}, and this one has {pod.priority}"
    if survey.cluster.node_row(node := pod.status.nominated_node_name) is not None:
        return f"a pod that waits for a preemption, as this one does on {node}"
    return why_ignored(pod)


def let_nodes_arrive(survey: Survey) -> bool:
    """Add the nodes that are on their way, and tell whether there were any."""
    coming = [(group, group.template) for group in survey.groups if group.is_growing and group.template]
    for group, template in coming:
        request, starting = replace(_request(group, template), is_on_its_way=True), group.starting
        for node in starting:
            taints = lasting(node.spec.taints, survey.flags)
            finish_starting(
                survey.cluster, request, new_node(node.name, node.labels, taints, template.node.status)
            )
        names = free_names(survey.cluster, f"{group.short_name}-coming")
        for _ in range(group.awaited - len(starting)):
            launch(survey.simulation, request, template, next(names))
    return bool(coming)


@contextmanager
def snapshot_of(survey: Survey, profile: Profile) -> Iterator[Snapshot]:
    """Show the cluster as the autoscaler sees it: without expendable pods, and with preemptors in place."""
    cluster, least = survey.cluster, survey.flags.cutoff
    with cluster.transaction():
        if any(priority < least for priority in cluster.pods.values(Outranked.trait)):
            for pod in cluster.pods.select(lambda pod: pod.priority < least and pod.spec.node_name):
                cluster.delete(pod)
        for pod in cluster.nominees:
            row = cluster.node_row(pod.status.nominated_node_name)
            if row is not None and pod.priority >= least:
                cluster.bind(pod, row)
        yield Snapshot(survey.simulation, profile)


def best_option(survey: Survey, snapshot: Snapshot, pods: Sequence[Pod]) -> Choice | None:
    """Estimate each group that may grow, and let the expanders choose."""
    flags, limits, replicas = survey.flags, cluster_limits(survey), equivalence_groups(pods)
    known = {group: group.template for group in survey.groups if group.may_grow and group.template}
    templates = {
        group: as_simulated(template, flags)
        for group, template in known.items()
        if room_within(limits, template.node) != 0
    }
    fitting = {group: snapshot.fitting(template, replicas) for group, template in templates.items()}
    takes = {group: {own[0] for own in fitting[group]} for group in templates}
    balanced = templates if flags.is_on("balance-similar-node-groups") else {}
    options = []
    for group in filter(fitting.get, templates):
        template = templates[group]
        others = (each for each in balanced if each is not group and takes[each] >= takes[group])
        similar = [each for each in others if are_similar(template, templates[each], flags)]
        caps = (
            flags.number("max-nodes-per-scaleup", 1000),
            sum(each.headroom for each in (group, *similar)),
            room_within((each for each in limits if each.flag == MAX_NODES), template.node),
        )
        estimate = snapshot.estimate(template, fitting[group], min(filter(None, caps)))
        if estimate.nodes:
            options.append(Option(group, known[group], estimate, similar))
    return choose(survey, options) if options else None


def grow(survey: Survey, choice: Choice) -> list[tuple[Pod, str]]:
    """Add the chosen nodes, as far as the cluster's limits allow, and return the pods' planned nodes."""
    winner, template, estimate, similar = choice.option
    count = min(estimate.nodes, room_within(cluster_limits(survey), template.node) or estimate.nodes)
    notes = tuple(filter(None, (choice.note, *_notes(survey, winner, estimate.plan[0][0]))))
    doubts = (_OWN_CONFIG,) if survey.flags.text("scheduler-config-file") else ()
    meant_for, names = defaultdict(list), list[str]()
    for pod, place in estimate.plan:
        meant_for[winner, place].append(pod.key)
    free = {group: free_names(survey.cluster, group.short_name) for group in (winner, *similar)}
    for number, group in enumerate(shared_out([winner, *similar], count)):
        own = group.template or template
        request = replace(
            _request(group, own), meant_for=tuple(meant_for[group, number]), notes=notes, doubts=doubts
        )
        names.append(next(free[group]))
        launch(survey.simulation, request, own, names[-1])
    places = ((pod, place) for pod, place in estimate.plan if isinstance(place, str) or place < len(names))
    return [(pod, place if isinstance(place, str) else names[place]) for pod, place in places]


def _request(group: Group, template: NodeTemplate) -> Launch:
    """Make a request. A group may span machine types and zones, and then the cloud picks among them."""

    def values(key: str) -> tuple[str, ...]:
        nodes = (template.node, *group.members)
        return tuple(dict.fromkeys(node.labels[key] for node in nodes if key in node.labels))

    return Launch(pool=group.pool, instance_types=values(INSTANCE_TYPE), zones=values(ZONE))


def _notes(survey: Survey, group: Group, pod: Pod) -> Iterator[str]:
    if hidden := [each.pool.title for each in survey.groups if each.may_grow and each.template is None]:
        yield f"cluster-autoscaler may grow {listed(hidden, last='or')} instead, whose shape is unknown."
    if overdue := group.status.long_unregistered:
        yield f"{counted(overdue, 'machine')} of {group.pool.title} never joined. The next may not."
    delays = (survey.flags.text("new-pod-scale-up-delay"), str(annotations_of(pod).get(_DELAY, "")))
    if (delay := max(map(duration, delays))) > (age_of(pod, survey.now) or timedelta(0)):
        yield f"cluster-autoscaler waits until a pod is {roughly(delay)} old."
