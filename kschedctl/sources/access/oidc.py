"""The ID token of a kubeconfig's `oidc` provider, renewed and saved as kubectl does it.

A refresh token may be good for one use only, so the kubeconfig is locked before it is spent.
"""

from __future__ import annotations

import errno
import time
from base64 import b64decode, urlsafe_b64decode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote_plus

import urllib3
from urllib3.exceptions import HTTPError

from kschedctl.api.event import LONG_AGO
from kschedctl.api.meta import Document
from kschedctl.errors import InputError, file_errors
from kschedctl.sources.access.kubeconfig import Target, read_whole
from kschedctl.sources.access.proxies import proxy_from_environment
from kschedctl.sources.access.transport import Tls, pool_for, root_cause
from kschedctl.sources.documents import try_decode
from kschedctl.sources.saving import real_path, replace_file
from kschedctl.sources.yaml_writer import write_yaml

LOCK_SECONDS = 5.0
# Those of RFC 6749.
_CODES = ("invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "invalid_scope")
_EARLY = timedelta(seconds=10)


class _RefusalError(Exception):
    """Why the token cannot be renewed."""


def id_token(target: Target, timeout: float | None) -> tuple[str, datetime]:
    """Return a token that is still good, and when it stops being so."""
    token = target.user["auth-provider"].get("config", {}).get("id-token", "")
    if _has_expired(token) and target.user_entry is not None:
        # Python waits for such a thread as it exits, so no signal comes between spending and saving.
        with ThreadPoolExecutor(1) as worker:
            try:
                token = worker.submit(_renewed, *target.user_entry, timeout).result()
            except (HTTPError, _RefusalError) as error:
                problem = f"the OIDC token of {target.description} has expired, and cannot be renewed"
                raise InputError(f"{problem}: {root_cause(error)}") from None
    return token, _expiry(token)


def _has_expired(token: str) -> bool:
    return _expiry(token) <= datetime.now(UTC)


def _expiry(token: str) -> datetime:
    with suppress(ValueError, LookupError, TypeError, OverflowError):
        claims = try_decode(urlsafe_b64decode(token.split(".")[1] + "=="))
        return datetime.fromtimestamp(claims["exp"], UTC) - _EARLY
    return LONG_AGO


def _renewed(path: Path, user: str, timeout: float | None) -> str:
    with file_errors("save a renewed token in", str(path)), _locked(path):
        whole = read_whole(path)  # again, since another program may have renewed it
        entry = [each for each in whole["users"] if each.get("name") == user][-1]
        config = entry["user"]["auth-provider"]["config"]
        if _has_expired(config.get("id-token") or ""):
            before = path.stat()
            real_path(path).open("a").close()  # to fail while nothing is spent yet
            tokens = _new_tokens(config, timeout)
            config |= {key: value for key, value in tokens.items() if value}
            text = write_yaml(whole).encode()
            try:
                replace_file(path, [text], like=before)
            except OSError as error:
                if error.errno not in (errno.EBUSY, errno.EACCES):
                    raise
                path.write_bytes(text)  # a file that is mounted by itself cannot be replaced
            if not tokens["id-token"]:
                raise _RefusalError("the provider sent no id_token")
        return str(config["id-token"])


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold the lock that kubectl takes to write a kubeconfig."""
    lock, deadline = Path(f"{path}.lock"), time.monotonic() + LOCK_SECONDS
    while True:
        try:
            lock.touch(exist_ok=False)
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise _RefusalError(f"{lock} is in the way: delete it if no kubectl is running") from None
            time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _new_tokens(config: Document, timeout: float | None) -> dict[str, str | None]:
    for key in ("refresh-token", "idp-issuer-url", "client-id"):
        if not config.get(key):
            raise _RefusalError(f"the kubeconfig has no {key}. Log in again")

    def ask(method: str, url: str, **more: Any) -> tuple[int, Document]:
        with TemporaryDirectory() as scratch:
            authority = config.get("idp-certificate-authority")
            if data := config.get("idp-certificate-authority-data"):
                (authority := Path(scratch, "authority")).write_bytes(b64decode(data))
            pool = pool_for(Tls(str(authority) if authority else None), proxy_from_environment(url))
        retries = urllib3.Retry(connect=False, read=False, other=0, status=0, redirect=5)
        with pool:
            response = pool.request(method, url, timeout=timeout, retries=retries, **more)
        return response.status, try_decode(response.data, Document) or {}

    status, provider = ask("GET", f"{config['idp-issuer-url'].rstrip('/')}/.well-known/openid-configuration")
    if not (endpoint := provider.get("token_endpoint")):
        raise _RefusalError(f"{config['idp-issuer-url']} names no token endpoint (HTTP {status})")
    client = {"client_id": config["client-id"], "client_secret": config.get("client-secret") or ""}
    grant = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"]}
    # Providers differ in where they want the client's name and secret.
    in_header = urllib3.make_headers(basic_auth=":".join(map(quote_plus, client.values())))
    codes = []
    for headers, fields in ((in_header, grant), ({}, grant | {k: v for k, v in client.items() if v})):
        status, answer = ask("POST", endpoint, headers=headers, fields=fields, encode_multipart=False)
        if status == HTTPStatus.OK:
            return {"id-token": answer.get("id_token"), "refresh-token": answer.get("refresh_token")}
        codes.append(str(answer.get("error")))  # the longer description may quote the token
    code = next((code for code in codes if code != "invalid_client"), codes[0])
    raise _RefusalError(f"the provider answered {code if code in _CODES else f'HTTP {status}'}. Log in again")
