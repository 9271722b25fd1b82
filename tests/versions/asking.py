"""Small clusters for one rule each, and the answer of a given version."""

from tests.referee.scenarios.objects import HOST, build, pod
from tests.running import kschedctl, saved


def node(name, cpu="4", **status):
    room = {"cpu": cpu, "memory": "8Gi", "pods": "110"}
    return build("Node", name, labels={HOST: name}, spec={}, status={"allocatable": room, **status})


def pending(cpu="100m", name="subject", **spec):
    made = pod(name, "default", {"app": name}, {"cpu": cpu})
    made["spec"] |= spec
    return made


def running(name, on, cpu="100m", status=None, **spec):
    return pending(cpu, name, nodeName=on, **spec) | {"status": {"phase": "Running", **(status or {})}}


def explain(folder, version, objects, *flags):
    """About the pod `subject`, which is among the objects."""
    flags += ("--kubernetes-version", version) if version else ()
    return kschedctl(
        "explain", "subject", "--snapshot", saved(folder, "cluster.json", objects), "-o", "json", *flags
    )


def raw_scores(result, plugin):
    return {each["name"]: each["scores"].get(plugin, {}).get("raw") for each in result.pod["nodes"]}


def listed_plugins(version, *flags):
    found = kschedctl("plugins", "--kubernetes-version", version, *flags, "-o", "json").json["plugins"]
    return {each["name"]: each for each in found}
