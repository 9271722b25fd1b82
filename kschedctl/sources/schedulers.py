"""Finding the configs that a cluster's own schedulers run with."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

import msgspec
from msgspec import Raw, field

from kschedctl.api.decoding import decode_value
from kschedctl.api.meta import Object, Value
from kschedctl.api.pod import Pod
from kschedctl.api.queues import SchedulerConfiguration
from kschedctl.sources.capture import FoundConfig

# Given a namespace and a name, returns the ConfigMap's JSON, or None if it cannot be read.
ConfigMaps = Callable[[str, str], Raw | bytes | None]

AKS_CONFIG = "SchedulerConfiguration upstream"
# OpenShift's cluster-kube-scheduler-operator takes a --config too.
_SCHEDULER = re.compile(r"kube-scheduler(?![\w-]*operator)")
_CONFIG_FLAG = re.compile(r"(?:^|\s)--config[=\s]+[\"']?([^\s\"']+)")
# OpenShift's operator copies this ConfigMap to the hosts, from where the pods mount it.
OPENSHIFT_NAMESPACE = "openshift-kube-scheduler"


class _Mount(Value, frozen=True):
    name: str = ""
    mount_path: str = ""
    sub_path: str = ""


class _Container(Value, frozen=True):
    image: str = ""
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    volume_mounts: tuple[_Mount, ...] = ()


class _Item(Value, frozen=True):
    key: str = ""
    path: str = ""


class _Projection(Value, frozen=True):
    name: str = ""
    items: tuple[_Item, ...] = ()


class _Volume(Value, frozen=True):
    name: str = ""
    config_map: _Projection | None = None


class _Spec(Value, frozen=True):
    containers: tuple[_Container, ...] = ()
    volumes: tuple[_Volume, ...] = ()


class _Pod(Value, frozen=True):
    spec: _Spec = _Spec()


class _ConfigMap(Value, frozen=True):
    data: dict[str, str] = field(default_factory=dict)


def find_configs(objects: list[Object], config_maps: ConfigMaps) -> list[FoundConfig]:
    """Find the configs. AKS's is taken out of `objects`, so that it is scrubbed and saved as any other is."""
    found: dict[object, FoundConfig] = {}
    for obj in [obj for obj in objects if type(obj) is SchedulerConfiguration and obj.name == "upstream"]:
        objects.remove(obj)
        if spec := obj.document().get("spec"):
            text = msgspec.json.encode({"kind": "SchedulerConfiguration", "spec": spec}).decode()
            found[obj] = FoundConfig(AKS_CONFIG, text)
    for pod in [obj for obj in objects if "schedul" in obj.metadata.name and type(obj) is Pod]:
        if pod.spec.node_name and not pod.finished and not pod.terminating:
            with suppress(msgspec.ValidationError):
                for place, config in _configs_of(pod, config_maps):
                    found.setdefault(place, config)
    return list(found.values())


def is_ailing_scheduler(pod: Pod) -> bool:
    return "schedul" in pod.name and not (pod.finished or pod.is_ready)


def _configs_of(pod: Pod, config_maps: ConfigMaps) -> Iterator[tuple[object, FoundConfig]]:
    """Yield the configs that a pod runs with, each after a key that one scheduler's replicas share."""
    spec = decode_value(_Pod, pod.raw).spec
    for container in spec.containers:
        line = " ".join(container.command + container.args)
        if not _SCHEDULER.search(f"{container.image} {line}") or not (flag := _CONFIG_FLAG.search(line)):
            continue
        source = _mounted_at(PurePosixPath(flag[1]), container, spec)
        if source is None and pod.namespace == OPENSHIFT_NAMESPACE:
            source = "config", "config.yaml"
        if source is None:
            yield flag[1], FoundConfig(f"{flag[1]} of pod {pod.key}")
            continue
        name, key = source
        raw = config_maps(pod.namespace, name)
        text = None if raw is None else decode_value(_ConfigMap, raw).data.get(key)
        yield (pod.namespace, source), FoundConfig(f"ConfigMap {pod.namespace}/{name}", text)


def _mounted_at(path: PurePosixPath, container: _Container, spec: _Spec) -> tuple[str, str] | None:
    """Return the name and the key of the ConfigMap that the container sees at `path`, or None."""
    mounts = [mount for mount in container.volume_mounts if path.is_relative_to(mount.mount_path)]
    if (mount := max(mounts, key=lambda mount: len(mount.mount_path), default=None)) is None:
        return None
    inside = str(mount.sub_path / path.relative_to(mount.mount_path))
    for volume in spec.volumes:
        if volume.name == mount.name and (source := volume.config_map):
            return source.name, next((item.key for item in source.items if item.path == inside), inside)
    return None
