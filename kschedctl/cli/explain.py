"""`kschedctl explain`."""

from typing import Annotated

from typer import Argument, Option

from kschedctl.cli.options import ClusterFlags, FailOnFlag, Format, InputFlags, OutputFlags, SchedulerFlags
from kschedctl.errors import InputError


def explain(
    *,
    names: Annotated[
        list[str] | None, Argument(metavar="POD | TYPE/NAME", help="Pods, or workloads such as deploy/web.")
    ] = None,
    all_namespaces: Annotated[
        bool, Option("--all-namespaces", "-A", help="Look in every namespace.")
    ] = False,
    selector: Annotated[
        str | None, Option("--selector", "-l", metavar="LABELS", help="Only pending pods with these labels.")
    ] = None,
    node: Annotated[
        list[str] | None, Option(metavar="NAME", help="Show all about this node; give two to compare them.")
    ] = None,
    fail_on: FailOnFlag = None,
    inputs: InputFlags,
    source: ClusterFlags,
    scheduler: SchedulerFlags,
    out: OutputFlags,
) -> None:
    """Why is this pod pending, or why would it go there?

    Without a name, it covers every pending pod of the namespace.

    \b
    Examples:
      kschedctl explain --demo -A
      kschedctl explain web-5d9c7b6f4-x2k8q -n shop
      kschedctl explain deploy/web -n shop --node general-1
      kschedctl explain -f pod.yaml --snapshot cluster.json -o json
    """
    from kschedctl.api.node import Node
    from kschedctl.api.selectors import parse_selector
    from kschedctl.cli import loading
    from kschedctl.cli.finishing import finish
    from kschedctl.questions import explain as question
    from kschedctl.questions.fixes.commands import Kubectl
    from kschedctl.questions.manifests import sole_file, subjects_of
    from kschedctl.questions.subjects import Subject, find_named, resolve
    from kschedctl.render.explain import explanation_page
    from kschedctl.render.explain.document import explanation_document
    from kschedctl.simulation.assembly import assemble

    if inputs.filename and (names or selector is not None):
        raise InputError("give -f, or pods to look for in the cluster, not both")
    loading.check_one_stdin(inputs.filename, source.snapshot, [scheduler.config])
    labels = None if selector is None else parse_selector(selector)
    choice = loading.scheduler_choice(scheduler)
    simulation = assemble(
        loading.read_source(source, events_of=inputs.namespace, all_events=all_namespaces), choice
    )
    cluster, namespace = simulation.cluster, inputs.namespace or simulation.namespace

    scope = file = None
    if inputs.filename:
        manifests = loading.read_manifests(inputs, namespace)
        subjects, file = subjects_of(simulation, manifests), sole_file(manifests, inputs.filename)
    else:
        pods, scope = resolve(cluster, names or (), None if all_namespaces else namespace, labels)
        subjects = list(map(Subject, pods))
    chosen = [cluster.nodes.rows.index(find_named(cluster, Node, name, None)[0]) for name in node or ()]
    depth = question.Depth.of(out.top, complete=out.is_complete, chosen=chosen)
    answer = question.explain(
        simulation, subjects, scope, depth, Kubectl(cluster, loading.kubectl_flags(source), file)
    )
    finish(
        answer,
        out,
        lambda: explanation_page(answer, wide=out.output is Format.WIDE, top=out.top),
        lambda: explanation_document(answer),
        fail_on,
    )
