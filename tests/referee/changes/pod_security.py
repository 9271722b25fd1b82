"""Random security settings, and what the real API server says of each under Pod Security."""

import argparse
import gzip
import json
import random
from functools import partial
from pathlib import Path

from kschedctl.admission.admit import admit
from kschedctl.admission.field_errors import RejectedError
from kschedctl.api.decoding import from_document
from kschedctl.api.meta import Namespace
from kschedctl.api.pod import Pod
from kschedctl.api.versions import behaviours_of, parse_version
from kschedctl.cluster.cluster import Cluster
from tests.referee.control_plane import ApiError, running, wait_for
from tests.referee.scenarios.objects import build, container, present

RECORDED = Path(__file__).with_name("pod-security.jsonl.gz")
LEVELS = [
    (level, version)
    for level in ("baseline", "restricted")
    for version in ("latest", "v1.18", "v1.24", "v1.30")
]
_SYSCTLS = ["kernel.msgmax", "kernel.shm_rmid_forced", "net.ipv4.tcp_rmem", "net.ipv4.tcp_fin_timeout"]
_SOURCES = [
    {"hostPath": {"path": "/"}},
    {"nfs": {"server": "nas", "path": "/"}},
    {"emptyDir": {}},
    {"secret": {"secretName": "s"}},
    {},
]


def _sometimes(rng, chance, *values):
    return rng.choice(values) if rng.random() < chance else None


def _shared_fields(rng, chance):
    maybe, profiles = partial(_sometimes, rng, chance), ({"type": "Unconfined"}, {"type": "RuntimeDefault"})
    return present(
        runAsNonRoot=maybe(True, False),
        runAsUser=maybe(0, 1000),
        seccompProfile=maybe(*profiles),
        appArmorProfile=maybe(*profiles),
        seLinuxOptions=maybe({"type": "spc_t"}, {"type": "container_engine_t"}, {"user": "u", "role": "r"}),
    )


def _drawn_container(rng, chance, name, port):
    maybe = partial(_sometimes, rng, chance)
    context = (
        {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
        if not maybe(True)
        else present(privileged=maybe(True), capabilities=maybe({"drop": ["KILL"]}))
    )
    if added := maybe(["NET_BIND_SERVICE"], ["CHOWN"], ["SYS_TIME", "NET_ADMIN"]):
        context["capabilities"] = context.get("capabilities", {}) | {"add": added}
    fields = present(
        ports=maybe([{"containerPort": port}], [{"containerPort": port, "hostPort": port}]),
        livenessProbe=maybe({"tcpSocket": {"port": 80, "host": f"host-{port}"}}) if name != "init" else None,
    )
    return container(name, securityContext=context | _shared_fields(rng, chance), **fields)


def drawn_case(seed):
    rng = random.Random(seed)
    (level, version), chance = rng.choice(LEVELS), rng.choice([0.02, 0.1, 0.4])
    maybe = partial(_sometimes, rng, chance)
    context = {} if maybe(True) else {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    sysctls = present(sysctls=maybe([{"name": name, "value": "1"} for name in rng.sample(_SYSCTLS, 2)]))
    spec = present(
        containers=[
            _drawn_container(rng, chance, name, port)
            for name, port in [("web", 90), ("aid", 100)][: rng.randint(1, 2)]
        ],
        initContainers=_sometimes(rng, 0.3, [_drawn_container(rng, chance, "init", 80)]),
        securityContext=context | _shared_fields(rng, chance) | sysctls,
        volumes=[{"name": f"v{index}", **source} for index, source in enumerate(_SOURCES) if maybe(True)],
        hostPID=maybe(True),
        **({} if sysctls else {"hostNetwork": maybe(True), "hostIPC": maybe(True)}),
    )
    name = f"{level}-{version.replace('.', '-')}"
    labels = {
        "pod-security.kubernetes.io/enforce": level,
        "pod-security.kubernetes.io/enforce-version": version,
    }
    made = build("Pod", "web", name, spec=spec)
    marks = {"container.apparmor.security.beta.kubernetes.io/web": "unconfined"}
    if "appArmorProfile" not in str(spec) and maybe(True):
        made["metadata"]["annotations"] = marks
    return {"seed": seed, "namespace": build("Namespace", name, labels=labels), "pod": made}


def recorded(plane, seeds):
    """Returns the cases, each with the server's refusal or None."""
    cases = list(map(drawn_case, seeds))
    namespaces = {case["namespace"]["metadata"]["name"]: case["namespace"] for case in cases}

    def refusal(pod):
        try:
            plane.call("POST", f"{plane.collection(pod)}?dryRun=All", pod)
        except ApiError as error:
            return str(error)
        return None

    with plane.created(*namespaces.values()):
        for name in namespaces:  # admission learns of a namespace a moment later
            probe = build("Pod", "probe", name, spec={"containers": [container("main")], "hostPID": True})
            wait_for(lambda probe=probe: "PodSecurity" in str(refusal(probe)), "enforcement")
        return [
            case | {"kubernetesVersion": plane.version(), "refusal": refusal(case["pod"])} for case in cases
        ]


def our_refusal(case):
    behaviours = behaviours_of(parse_version(case["kubernetesVersion"]))
    try:
        admit(
            from_document(Pod, case["pod"]),
            Cluster([from_document(Namespace, case["namespace"])]),
            behaviours,
        )
    except RejectedError as refusal:
        return str(refusal)
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="folder with etcd and kube-apiserver")
    with running(parser.parse_args().bin) as plane:
        lines = (json.dumps(case) + "\n" for case in recorded(plane, range(200)))
        RECORDED.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main()
