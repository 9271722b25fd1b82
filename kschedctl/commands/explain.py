"""`explain`, from its options to its answer."""

from __future__ import annotations

from kschedctl import options
from kschedctl.api.selectors import parse_selector
from kschedctl.commands.loading import Loader
from kschedctl.commands.preparing import IN_FULL, Detail, autoscalers_of, prepare
from kschedctl.errors import InputError
from kschedctl.fixes.goal import Subject
from kschedctl.questions.explain import explainer
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.explain.records import Explanation
from kschedctl.questions.manifests import subjects_of
from kschedctl.questions.subjects import resolve
from kschedctl.what_if.node_edits import find_nodes


def explain(
    loader: Loader,
    asked: options.Explain,
    inputs: options.Inputs,
    what_if: options.WhatIf,
    detail: Detail = IN_FULL,
) -> Explanation:
    if inputs.files and (asked.names or asked.selector is not None):
        raise InputError("give -f, or pods to look for in the cluster, not both")
    labels = None if asked.selector is None else parse_selector(asked.selector)
    loader.all_events = asked.all_namespaces
    simulation, manifests, changes = prepare(loader, inputs, what_if)
    autoscalers = autoscalers_of(simulation, what_if)
    changes.make(simulation)
    cluster, namespace = simulation.cluster, manifests.default_namespace
    if inputs.files:
        subjects, scope = subjects_of(simulation, manifests), None
    else:
        pods, scope = resolve(cluster, asked.names, None if asked.all_namespaces else namespace, labels)
        subjects = list(map(Subject, pods))
    chosen = [cluster.nodes.rows.index(each) for name in asked.node for each in find_nodes(cluster, name)]
    depth = Depth.of(detail.top, complete=detail.is_complete, chosen=chosen, trace=asked.trace)
    return explainer.explain(simulation, subjects, scope, depth, autoscalers)
