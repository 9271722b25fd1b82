"""Choosing a cluster and a user from kubeconfig files and flags, as kubectl does.

No message quotes a credential.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import msgspec

from kschedctl.api.decoding import decode_value, describe_decode_error, without_nulls
from kschedctl.api.meta import Document, Value
from kschedctl.errors import InputError, file_errors
from kschedctl.phrases import did_you_mean, quoted
from kschedctl.sources.documents import read_documents
from kschedctl.sources.options import Source

T = TypeVar("T")
OFFLINE_HINT = "To work without a cluster, give --snapshot FILE or --demo."
SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_FILE_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_TRUST_FIELDS = ("certificate-authority", "certificate-authority-data", "insecure-skip-tls-verify")


class _Context(Value, frozen=True):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _Entry(Value, frozen=True):
    name: str = ""
    context: _Context = _Context()
    cluster: Document = msgspec.field(default_factory=dict)
    user: Document = msgspec.field(default_factory=dict)


class _File(Value, frozen=True, rename="kebab"):
    current_context: str = ""
    contexts: tuple[_Entry, ...] = ()
    clusters: tuple[_Entry, ...] = ()
    users: tuple[_Entry, ...] = ()


@dataclass(frozen=True, repr=False)
class Target:
    """A cluster and a user, each in the form of a kubeconfig's entry."""

    # As in "the credentials of context staging".
    description: str
    namespace: str
    cluster: Document
    user: Document
    # The file that has the user's entry, and its name there.
    user_entry: tuple[Path, str] | None = None


class Kubeconfig:
    """The files that kubectl would read, merged. Of several, the first that sets a value wins."""

    def __init__(self, explicit: str | None) -> None:
        self.wanted = explicit or os.environ.get("KUBECONFIG") or "~/.kube/config"
        # Unlike pathlib's, these raise nothing for an unknown user or a closed folder.
        names = [self.wanted] if os.path.exists(self.wanted) else self.wanted.split(os.pathsep)  # noqa: PTH110
        paths = [Path(os.path.expanduser(name)) for name in dict.fromkeys(names) if name]  # noqa: PTH111
        files = [(path, _read(path)) for path in reversed(paths) if os.path.exists(path)]  # noqa: PTH110
        self.exists = bool(files)
        self._absence = f"no kubeconfig at {self.wanted}. {OFFLINE_HINT}"
        if explicit and not files:
            raise InputError(self._absence)
        self.current = next((file.current_context for _, file in reversed(files) if file.current_context), "")
        self.contexts = {entry.name: entry.context for _, file in files for entry in file.contexts}
        self.clusters = {e.name: _with_paths(e.cluster, path) for path, file in files for e in file.clusters}
        self.users = {e.name: _with_paths(e.user, path) for path, file in files for e in file.users}
        self._user_files = {entry.name: path for path, file in files for entry in file.users}

    def target(self, flags: Source) -> Target:
        name = flags.context or self.current
        context = self._named("context", self.contexts, name) or _Context()
        cluster = self._named("cluster", self.clusters, flags.cluster) or self.clusters.get(
            context.cluster, {}
        )
        user = self._named("user", self.users, flags.user) or self.users.get(context.user, {})
        user_name = flags.user or context.user
        entry = (self._user_files[user_name], user_name) if user_name in self.users else None
        description = f"context {name}" if name else "the cluster that the flags name"
        if flags.server or flags.cluster:
            description = (
                f"server {without_password(flags.server)}" if flags.server else f"cluster {flags.cluster}"
            )
        target = Target(description, context.namespace or _own_namespace() or "default", cluster, user, entry)
        if not (cluster or flags.server) and _is_in_a_pod():
            target = _own_cluster(target)
        target = replace(target, cluster=_cluster(target.cluster, flags), user=_user(target.user, flags))
        if not target.cluster.get("server"):
            raise InputError(self._why_no_server(name, flags))
        return target

    def _named(self, noun: str, entries: dict[str, T], name: str | None) -> T | None:
        if name and name not in entries:
            problem = f"{self.wanted} has no {noun} {quoted(name)}{did_you_mean(name, entries)}"
            raise InputError(problem if self.exists else self._absence)
        return entries[name] if name else None

    def _why_no_server(self, context: str, flags: Source) -> str:
        if context or flags.cluster:
            noun, name = ("cluster", flags.cluster) if flags.cluster else ("context", context)
            return f"the {noun} {quoted(name)} in {self.wanted} names no server"
        if self.exists:
            return f"{self.wanted} has no current context: give --context. {OFFLINE_HINT}"
        return self._absence


def without_password(url: str) -> str:
    """Return an address without the user and password in it, which must not be shown."""
    scheme, slashes, rest = url.rpartition("://")
    return scheme + slashes + rest.rpartition("@")[2]


def read_whole(path: Path) -> Document:
    problem = f"cannot use the kubeconfig {path}"
    with file_errors("read", str(path)):
        documents = read_documents(path.read_bytes(), problem, may_repeat_keys=True)
    try:
        return decode_value(Document, documents[0].raw) if documents else {}
    except msgspec.ValidationError as error:
        raise InputError(f"{problem}: {describe_decode_error(error)}") from None


def _read(path: Path) -> _File:
    try:
        return msgspec.convert(without_nulls(read_whole(path)), _File)
    except msgspec.ValidationError as error:
        raise InputError(f"cannot use the kubeconfig {path}: {describe_decode_error(error)}") from None


def _with_paths(entry: Document, file: Path) -> Document:
    """Drop an entry's empty fields, and resolve its relative paths against the file that holds it."""
    folder = file.absolute().parent
    result = {key: value for key, value in entry.items() if value}
    result |= {key: str(folder / result[key]) for key in _FILE_FIELDS if isinstance(result.get(key), str)}
    match result.get("exec"):
        case {"command": str(command)} if os.sep in command:
            result["exec"] = result["exec"] | {"command": str(folder / command)}
    return result


def _cluster(entry: Document, flags: Source) -> Document:
    dropped = [*_TRUST_FIELDS] if flags.certificate_authority or flags.insecure_skip_tls_verify else []
    dropped += ["tls-server-name"] if flags.server else []
    given = {
        "server": flags.server,
        "certificate-authority": flags.certificate_authority,
        "insecure-skip-tls-verify": flags.insecure_skip_tls_verify,
        "tls-server-name": flags.tls_server_name,
    }
    cluster = _overridden(entry, given, dropped)
    if "server" in cluster:
        scheme, _, address = str(cluster["server"]).rpartition("://")
        is_secure = not flags.server and any(key in cluster for key in _TRUST_FIELDS)
        cluster["server"] = f"{scheme.lower() or ('https' if is_secure else 'http')}://{address}"
    return cluster


def _user(entry: Document, flags: Source) -> Document:
    given = {
        "token": flags.token,
        "client-certificate": flags.client_certificate,
        "client-key": flags.client_key,
        "as": flags.impersonate,
        "as-groups": flags.as_group,
        "as-uid": flags.as_uid,
    }
    replaced = [f"{key}-data" for key in given if given[key]] + ["tokenFile"] * bool(flags.token)
    return _overridden(entry, given, replaced)


def _overridden(entry: Document, given: Document, dropped: list[str]) -> Document:
    kept = {key: value for key, value in entry.items() if key not in dropped}
    return kept | {key: value for key, value in given.items() if value}


def _is_in_a_pod() -> bool:
    has_address = all(os.environ.get(f"KUBERNETES_SERVICE_{part}") for part in ("HOST", "PORT"))
    return has_address and (SERVICE_ACCOUNT / "token").is_file()


def _own_namespace() -> str:
    """Return the namespace of the pod that we run in, if any."""
    if not _is_in_a_pod():
        return ""
    file = SERVICE_ACCOUNT / "namespace"
    return os.environ.get("POD_NAMESPACE") or (file.read_text().strip() if file.is_file() else "")


def _own_cluster(target: Target) -> Target:
    host, port = (os.environ[f"KUBERNETES_SERVICE_{part}"] for part in ("HOST", "PORT"))
    cluster = {"server": f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"}
    cluster["certificate-authority"] = str(SERVICE_ACCOUNT / "ca.crt")
    return Target(
        "this pod's cluster", target.namespace, cluster, {"tokenFile": str(SERVICE_ACCOUNT / "token")}
    )
