"""What the path of a file in a dump says of its content, for each tool that writes dumps."""

from __future__ import annotations

import enum
import re
from functools import cache
from typing import NamedTuple

from kschedctl.api.kinds import KINDS, Kinds, find_kind, plural
from kschedctl.api.meta import Namespace, Object
from kschedctl.api.pod import Pod


class Role(enum.Enum):
    OBJECTS = enum.auto()
    # No tool's layout names the file, so it may be anything.
    UNCERTAIN = enum.auto()
    # Nothing in its name suggests objects, so it is read only if it starts like kubectl's output.
    TEXT = enum.auto()
    # Its name speaks against reading it, as that of a log or a backup does. Only its start is looked at.
    OTHER = enum.auto()
    ERRORS = enum.auto()
    VERSION = enum.auto()
    TIMESTAMP = enum.auto()


class Entry(NamedTuple):
    """What a file's path says of its content."""

    role: Role
    kind: type[Object] | None = None
    # The namespace whose pods were collected, if the file shows that.
    namespace: str | None = None
    # A namespace that every cluster has, and that this tool collects only when it collects all.
    sentinel: str = ""
    # The end of the path, from the top of the tool's tree.
    tail: str = ""
    # If the tool collects only some objects of a kind, a sentence that says which pods.
    sample: str = ""


# The names that some tools have for resources.
_SHORT_NAMES = {
    "node": "nodes",
    "pdbs": "poddisruptionbudgets",
    "pod": "pods",
    "pvcs": "persistentvolumeclaims",
    "pvs": "persistentvolumes",
    "resourcequota": "resourcequotas",
}
_BUNDLE = re.compile(r"(?:^|/)cluster-resources/(.*\.json|custom-resources/.*\.yaml)$")
_BUNDLE_FILE = re.compile(r"(?P<resource>[a-z-]+?)(?P<errors>-errors)?(?:/(?P<namespace>[^/]+))?\.json")
_BUNDLE_CUSTOM = re.compile(
    r"custom-resources/(?P<resource>\w+)\.(?P<group>[^/]+?)(?:/[^/]+)?\.(?:json|yaml)"
)
_VELERO = re.compile(
    r"(?:^|/)resources/(?P<resource>[a-z0-9]+)(?:\.(?P<group>[^/]+))?/(?P<version>v\d[^/]*/)?"
    r"(?:cluster|namespaces/(?P<namespace>[^/]+))/(?P<name>[^/]+)\.json$"
)
_MUST_GATHER = re.compile(
    r"(?:^|/)(?:cluster-scoped-resources|namespaces/(?P<namespace>[^/]+))/"
    r"(?P<group>core|apps|autoscaling|batch|policy|[^/]+\.[^/]+)/(?P<resource>[a-z0-9]+)(?:/[^/]+)?\.yaml$"
)
_MUST_GATHER_OBJECT = re.compile(r"(?:^|/)namespaces/(?:[^/]+/pods/)?([^/]+)/\1\.yaml$")
_CLUSTER_INFO = re.compile(r"(?:^|/)(?P<namespace>[^/]+)/pods\.(?:json|yaml)$")
_INSIGHTS = re.compile(
    r"(?:^|/)(?:config/(?P<resource>node|persistentvolumes|storage/storageclasses|(?:pod|pdbs)/[^/]+)"
    r"|conditional/namespaces/[^/]+/(?P<pods>pods)/[^/]+)/[^/]+\.json$"
)
_INSIGHTS_PODS = (
    "An Insights archive has only a few pods, mostly OpenShift's own that are unhealthy, "
    "so nodes are fuller than they look and other pods may be pending."
)
_COMPRESSION = re.compile(r"\.(?:gz|xz|bz2)$", re.IGNORECASE)
_READABLE = re.compile(r"\.(?:json|jsonl|ndjson|k?yaml|yml|ksched|tar|t[gx]z|tbz2?|zip)$", re.IGNORECASE)
# Names that people give to redirected kubectl output.
_PLAIN = re.compile(r"(?:^|/)(?:[^/.]+|[^/]+\.(?:txt|out|dump))$", re.IGNORECASE)
_UNRELATED = re.compile(
    r"(?:^|/)(?:\.[^./][^/]*/|__MACOSX/|secrets?\.[a-z.]+$|[^/]+/[^/]+/logs\.txt$)|\.html$"
)


def classify(path: str, kinds: Kinds) -> Entry | None:
    """Tell what a file holds. Return None for logs, Secrets, and kinds without a bearing on scheduling."""
    if _UNRELATED.search(path := _COMPRESSION.sub("", path)):
        return None
    if (name := path.rpartition("/")[2]).startswith("."):
        return Entry(Role.OTHER)
    if path.endswith("cluster-info/cluster_version.json"):
        return Entry(Role.VERSION)
    if name == "timestamp":
        return Entry(Role.TIMESTAMP)
    for pattern, read in _LAYOUTS:
        if match := pattern.search(path):
            entry = read(match, kinds)
            return entry._replace(tail=match[0].lstrip("/")) if entry and entry.kind else entry
    if _MUST_GATHER_OBJECT.search(path):
        return Entry(Role.OBJECTS)
    if _READABLE.search(path):
        return Entry(Role.UNCERTAIN)
    is_near_the_top = path.count("/") <= 2
    return Entry(Role.TEXT if is_near_the_top and _PLAIN.search(path) else Role.OTHER)


def kind_by_name(path: str) -> type[Object] | None:
    """Return the kind that a file name such as `nodes.json` implies, for items that name none."""
    return _kind_at(re.split(r"[/\\ ]", path)[-1].partition(".")[0], None, KINDS)


def cluster_info_namespace(path: str) -> str | None:
    match = _CLUSTER_INFO.search(_COMPRESSION.sub("", path))
    return match["namespace"] if match else None


def _in_velero(match: re.Match[str], kinds: Kinds) -> Entry | None:
    if match["version"] and not match["version"].endswith("-preferredversion/"):
        return None
    namespace = match["name"] if match["resource"] == "namespaces" else match["namespace"]
    kind = _kind_at(match["resource"], match["group"], kinds)
    return _objects(kind, namespace if kind in (Namespace, Pod) else None, "kube-system")


def _in_must_gather(match: re.Match[str], kinds: Kinds) -> Entry | None:
    kind = _kind_at(match["resource"], match["group"], kinds)
    return _objects(kind, match["namespace"] if kind is Pod else None, "kube-public")


def _in_bundle(inside: re.Match[str], kinds: Kinds) -> Entry | None:
    if match := _BUNDLE_CUSTOM.fullmatch(inside[1]):
        return _objects(_kind_at(match["resource"], match["group"], kinds), None, "kube-system")
    match = _BUNDLE_FILE.fullmatch(inside[1])
    if match is None or (kind := _kind_at(match["resource"], None, kinds)) is None:
        # Someone may have given a folder of their own this name.
        return None if "/" in inside[1] else Entry(Role.OTHER)
    if match["errors"]:
        return Entry(Role.ERRORS, kind)
    return _objects(kind, match["namespace"] if kind is Pod else None, "kube-system")


def _in_insights(match: re.Match[str], kinds: Kinds) -> Entry | None:
    resource = match["pods"] or match["resource"].removeprefix("storage/").partition("/")[0]
    return Entry(Role.OBJECTS, _kind_at(resource, None, kinds), sample=_INSIGHTS_PODS)


_LAYOUTS = (
    (_BUNDLE, _in_bundle),
    (_VELERO, _in_velero),
    (_MUST_GATHER, _in_must_gather),
    (_INSIGHTS, _in_insights),
)


def _kind_at(resource: str, group: str | None, kinds: Kinds) -> type[Object] | None:
    """Return the kind of a resource in a path. Without a group, it is one of Kubernetes' own."""
    resource = resource.replace("-", "")
    for kind in _by_resource(tuple(kinds.values())).get(_SHORT_NAMES.get(resource, resource), ()):
        if group in (None, "core") and not kind.is_custom:
            return kind
        if group and find_kind(f"{group}/", kind.__name__, kinds) is kind:
            return kind
    return None


@cache
def _by_resource(kinds: tuple[type[Object], ...]) -> dict[str, list[type[Object]]]:
    return {name: [kind for kind in kinds if plural(kind) == name] for name in map(plural, kinds)}


def _objects(kind: type[Object] | None, namespace: str | None, sentinel: str) -> Entry | None:
    return None if kind is None else Entry(Role.OBJECTS, kind, namespace, sentinel)
