"""A read-only connection to an API server, set up from a kubeconfig as kubectl would."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import msgspec
import urllib3
from kubernetes import client, config

from kschedctl import __version__
from kschedctl.api.meta import Document
from kschedctl.errors import InputError, RefusedError
from kschedctl.phrases import did_you_mean, quoted

PARALLEL_REQUESTS = 8
# Each retry of an unanswered request costs a whole timeout. The one allowed mends a dropped connection.
_RETRIES = urllib3.Retry(
    total=3,
    connect=0,
    other=0,
    read=1,
    backoff_factor=0.2,
    status_forcelist=(429, 503),
    raise_on_status=False,
)
_OFFLINE_HINT = "To work without a cluster, give --snapshot FILE or --demo."


@dataclass(frozen=True)
class Access:
    kubeconfig: str | None = None
    context: str | None = None
    impersonate: str | None = None
    timeout: float | None = 30


class _Status(msgspec.Struct):
    message: str


class Connection:
    """It can only read and make dry runs, which is why kschedctl cannot change a cluster."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._settings = client.Configuration()
        self.context, self.namespace = _configure(self._settings, access)
        self._settings.connection_pool_maxsize = PARALLEL_REQUESTS
        self._pool = client.rest.RESTClientObject(self._settings).pool_manager
        self.server: str = self._settings.host.rstrip("/")
        # Skipping TLS checks is the kubeconfig's choice, and a failure gets a message of ours.
        urllib3.disable_warnings()
        logging.getLogger("urllib3").setLevel(logging.ERROR)

    def get(self, path: str, **query: str | int) -> bytes:
        return self._request("GET", path, query)

    def dry_run_pod(self, namespace: str, pod: Document) -> bytes:
        """Runs admission, webhooks included, and stores nothing."""
        path = f"/api/v1/namespaces/{quote(namespace, safe='')}/pods"
        return self._request("POST", path, {"dryRun": "All"}, msgspec.json.encode(pod))

    def _request(
        self, method: str, path: str, query: Mapping[str, str | int], body: bytes | None = None
    ) -> bytes:
        url = f"{self.server}{path}?{urlencode(query)}".rstrip("?")
        headers = self._headers() | ({"Content-Type": "application/json"} if body else {})
        try:
            response = self._pool.request(
                method, url, body=body, headers=headers, timeout=self._access.timeout, retries=_RETRIES
            )
        except urllib3.exceptions.HTTPError as error:
            cause = _root_cause(error)
            raise InputError(
                f"cannot reach {self.server} ({self.context}): {cause}. {_OFFLINE_HINT}"
            ) from None
        if response.status == 401:
            raise InputError(f"{self.server} did not accept the credentials of {self.context}: log in again")
        if response.status not in (200, 201):
            try:
                message = msgspec.json.decode(response.data, type=_Status).message
            except (msgspec.DecodeError, UnicodeError):
                message = f"HTTP {response.status} from {self.server}{path}"
            raise RefusedError(response.status, message)
        return bytes(response.data)

    def _headers(self) -> dict[str, str]:
        headers = {"Accept": "application/json", "Accept-Encoding": "gzip"}
        headers["User-Agent"] = f"kschedctl/{__version__}"
        for credential in self._settings.auth_settings().values():
            if credential["value"]:
                headers[credential["key"]] = credential["value"]
        if self._access.impersonate:
            headers["Impersonate-User"] = self._access.impersonate
        return headers


def _root_cause(error: BaseException) -> str:
    while (inner := getattr(error, "reason", None) or error.__cause__) and isinstance(inner, BaseException):
        error = inner
    return getattr(error, "strerror", None) or str(error)


def _configure(settings: Any, access: Access) -> tuple[str, str]:
    """Fill in `settings`. Returns a name for the cluster, and the default namespace."""
    wanted = access.kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    files = [str(file) for name in wanted.split(os.pathsep) if (file := Path(name).expanduser()).is_file()]
    if not files and not access.kubeconfig and os.environ.get("KUBERNETES_SERVICE_HOST"):
        with _reading("the service account"):
            config.load_incluster_config(settings)
            account = Path(config.incluster_config.SERVICE_TOKEN_FILENAME).parent
            return "this pod's cluster", (account / "namespace").read_text().strip()
    if not files:
        raise InputError(f"no kubeconfig at {wanted}. {_OFFLINE_HINT}")
    with _reading(f"the kubeconfig {wanted}"):
        merged = config.kube_config.KubeConfigMerger(os.pathsep.join(files)).config
        contexts = {entry["name"]: entry["context"] for entry in merged["contexts"]}
        name = access.context or merged.safe_get("current-context")
        if not name:
            raise InputError(f"{wanted} has no current context: give --context. {_OFFLINE_HINT}")
        if name not in contexts:
            raise InputError(f"{wanted} has no context {quoted(name)}{did_you_mean(name, contexts)}")
        settings.host = ""  # the library's default is localhost
        config.kube_config.KubeConfigLoader(merged, active_context=name).load_and_set(settings)
        if not settings.host:
            raise InputError(f"the context {quoted(name)} in {wanted} names no server")
        return f"context {name}", contexts[name].safe_get("namespace") or "default"


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except config.ConfigException as error:
        raise InputError(f"cannot use {what}: {error}. {_OFFLINE_HINT}") from None
    except Exception as error:  # the library lets anything through, and its text may quote a token
        raise InputError(f"cannot use {what}: it is malformed ({type(error).__name__})") from None
