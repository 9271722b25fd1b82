"""Putting objects and pods before the real scheduler."""

import copy
from contextlib import ExitStack, contextmanager

from tests.referee.control_plane import wait_for
from tests.referee.record import in_creation_order, with_owner_uid
from tests.referee.scenarios.objects import DEFAULT_CONFIG, build

SELECTED_NODE = "volume.kubernetes.io/selected-node"


def _without_label_keys(value):
    """A stored pod has these merged into its selectors, and the API server refuses to merge them again."""
    if isinstance(value, dict):
        kept = value.keys() - {"matchLabelKeys", "mismatchLabelKeys"}
        return {key: _without_label_keys(value[key]) for key in kept}
    return list(map(_without_label_keys, value)) if isinstance(value, list) else value


class Stage:
    """Deletes what it has created."""

    def __init__(self, plane, cleanup):
        self.plane, self._cleanup = plane, cleanup
        self.stored, self.log = [], []

    def create(self, obj):
        obj = _without_label_keys(obj) if "uid" in obj["metadata"] else copy.deepcopy(obj)
        for field in ("resourceVersion", "uid"):
            obj["metadata"].pop(field, None)
        self.stored.append(self.plane.create(with_owner_uid(obj, self.stored)))
        self._cleanup.callback(self.plane.delete, self.stored[-1])
        return self.stored[-1]

    def read(self, obj):
        return self.plane.call("GET", self.plane.url(obj))

    def node_of(self, pod):
        """Waits past the failures that the pod has had so far."""
        wait_for(lambda: self.decision(pod)[0] == "Scheduled", "binding", 30)
        return self.read(pod)["spec"]["nodeName"]

    def decision(self, pod):
        """As (outcome, node or message), once the scheduler has recorded one on the pod."""

        def decided():
            if any(record["msg"] == "BindPodVolumes" for record in list(self.log)):
                self._bind_claims()
            now = self.read(pod)
            if node := now["spec"].get("nodeName"):
                return "Scheduled", node
            if node := now["status"].get("nominatedNodeName"):
                return "Preempts", node
            return next((("Unschedulable", c["message"]) for c in now["status"].get("conditions", ())), None)

        return wait_for(decided, "decision", 30)

    def _bind_claims(self):
        """Stands in for the volume controller and the provisioner, for which the scheduler waits."""
        volumes = self.plane.call("GET", "/api/v1/persistentvolumes")["items"]
        for claim in [self.read(obj) for obj in self.stored if obj["kind"] == "PersistentVolumeClaim"]:
            if claim["spec"].get("volumeName"):
                continue
            metadata = claim["metadata"]
            key = {"namespace": metadata["namespace"], "name": metadata["name"]}
            volume = next((v for v in volumes if key.items() <= v["spec"].get("claimRef", {}).items()), None)
            if volume is None and SELECTED_NODE in metadata.get("annotations", {}):
                spec = {
                    "capacity": claim["spec"]["resources"]["requests"],
                    "accessModes": claim["spec"]["accessModes"],
                    "hostPath": {"path": "/data"},
                }
                volume = self.create(build("PersistentVolume", f"pvc-{metadata['uid']}", spec=spec))
            if volume is not None:
                done = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
                binding = {"metadata": done, "spec": {"volumeName": volume["metadata"]["name"]}}
                self.plane.call("PATCH", self.plane.url(claim), binding)

    def start_scheduler(self, scheduling, config=None):
        self.log = scheduling.enter_context(self.plane.scheduler(config or DEFAULT_CONFIG, verbosity=4))
        wait_for(lambda: any(r["msg"] == "Handlers synced" for r in list(self.log)), "scheduler start")


@contextmanager
def staged(plane, objects, config=None):
    """The scheduler starts after the objects are stored, so its caches cannot trail them."""
    with ExitStack() as cleanup, ExitStack() as scheduling:
        stage = Stage(plane, cleanup)
        for obj in in_creation_order(objects):
            stage.create(obj)
        stage.start_scheduler(scheduling, config)
        yield stage
