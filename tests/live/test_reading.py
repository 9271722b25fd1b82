"""The live reader against a real API server, over TLS."""

import subprocess
from contextlib import ExitStack

from kschedctl.api.kinds import KINDS
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.sources import live
from kschedctl.sources.connection import Access
from kschedctl.sources.files import read_snapshot
from tests.referee.control_plane import CLEAN_ENV

NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "reading"},
    "status": {"allocatable": {"cpu": "1500m"}},
}


def pod(name):
    container = {"name": "main", "image": "web", "resources": {"limits": {"memory": "1Gi"}}}
    spec = {"nodeName": "reading", "containers": [container]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def nodes_and_pods(inventory):
    return {
        obj.key: (obj.metadata, obj.spec, obj.status) for obj in inventory.objects if type(obj) in (Node, Pod)
    }


def test_the_reader_sees_what_kubectl_dumps(plane, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "PAGE_SIZE", 2)
    with ExitStack() as cleanup:
        for obj in (NODE, *(pod(f"reading-{i}") for i in range(5))):
            cleanup.callback(plane.delete, plane.create(obj))
        inventory = live.read_cluster(Access(str(plane.kubeconfig)), events_of=None, all_events=False)
        for form in ("json", "yaml"):
            command = [
                plane.bin_dir / "kubectl",
                f"--kubeconfig={plane.kubeconfig}",
                f"--cache-dir={tmp_path}",
            ]
            dump = subprocess.check_output([*command, "get", "nodes,pods", "-A", "-o", form], env=CLEAN_ENV)
            (tmp_path / form).write_bytes(dump)

    built_in = {kind for kind in KINDS.values() if not kind.is_custom}
    assert (inventory.listed_kinds, inventory.refused_kinds) == (built_in, {})
    assert inventory.server_version.startswith("v1.")
    seen = nodes_and_pods(inventory)
    assert seen.keys() >= {"reading", *(f"default/reading-{i}" for i in range(5))}
    for form in ("json", "yaml"):
        assert nodes_and_pods(read_snapshot([str(tmp_path / form)])) == seen
