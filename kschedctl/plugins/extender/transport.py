"""Calling an extender over HTTP."""

from __future__ import annotations

import http.client
import socket
import ssl
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from kschedctl.framework.status import PluginError
from kschedctl.phrases import quoted

LARGEST_REPLY = 256 * 2**20


@dataclass(frozen=True)
class Tls:
    insecure: bool = False
    server_name: str = ""
    # Each as PEM, or as the name of a file that holds it.
    ca: bytes | str = b""
    certificate: bytes | str = b""
    key: bytes | str = b""

    def context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cadata=_pem(self.ca).decode() or None)
        if self.insecure:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if self.certificate and self.key:
            with tempfile.NamedTemporaryFile() as file:  # the ssl module reads these only from a file
                file.write(_pem(self.certificate) + b"\n" + _pem(self.key))
                file.flush()
                context.load_cert_chain(file.name)
        return context


def _pem(source: bytes | str) -> bytes:
    if isinstance(source, bytes):
        return source
    return Path(source).read_bytes() if source else b""


class UnreachableError(PluginError):
    """No reply came, so there is no use in asking again."""


def post(url: str, verb: str, body: bytes, timeout: float, tls: Tls) -> bytes:
    """`timeout` is for the whole call. It follows no redirect and uses no proxy."""
    timed_out = threading.Event()
    try:
        parts = urlsplit(url)
        with _connect(parts, timeout, tls) as link:
            alarm = threading.Timer(timeout, _cut, (link, timed_out))
            alarm.start()
            try:
                status, reply = _exchange(link, parts, body)
            finally:
                alarm.cancel()
        if timed_out.is_set():
            raise TimeoutError
    except (OSError, ValueError, http.client.HTTPException) as fault:
        is_late = timed_out.is_set() or isinstance(fault, TimeoutError)
        cause = (
            f"no answer within {timeout:g}s (httpTimeout)"
            if is_late
            else getattr(fault, "strerror", None) or fault
        )
        raise UnreachableError(f"Post {quoted(url)}: {cause}") from None
    if status != http.client.OK:
        raise PluginError(f"failed {verb} with extender at URL {url}, code {status}")
    if len(reply) > LARGEST_REPLY:
        raise UnreachableError(f"Post {quoted(url)}: the reply is larger than {LARGEST_REPLY // 2**20} MiB")
    return reply


def _connect(url: SplitResult, timeout: float, tls: Tls) -> socket.socket:
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError(
            f"unsupported protocol scheme {quoted(url.scheme)}" if url.hostname else "no host in the URL"
        )
    if url.scheme == "http":
        return socket.create_connection((url.hostname, url.port or 80), timeout)
    context = tls.context()
    link = socket.create_connection((url.hostname, url.port or 443), timeout)
    return context.wrap_socket(link, server_hostname=tls.server_name or url.hostname)


def _exchange(link: socket.socket, url: SplitResult, body: bytes) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection(url.hostname or "", url.port)
    connection.sock = link
    connection.request(
        "POST", url.path + (f"?{url.query}" if url.query else ""), body, {"Content-Type": "application/json"}
    )
    with connection.getresponse() as response:
        return response.status, response.read(LARGEST_REPLY + 1)


def _cut(link: socket.socket, timed_out: threading.Event) -> None:
    """A reply that trickles in would never trip the socket's own timeout."""
    timed_out.set()
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
