"""Running the program that a kubeconfig names under `exec`, to get a credential from it."""

from __future__ import annotations

import os
import subprocess
import sys
from base64 import b64encode
from pathlib import Path

import msgspec

from kschedctl.api.decoding import decode_value
from kschedctl.api.meta import Document, Time, Value
from kschedctl.errors import InputError
from kschedctl.phrases import listed
from kschedctl.sources.access.kubeconfig import Target
from kschedctl.sources.documents import read_documents

_GROUP = "client.authentication.k8s.io"
_VERSIONS = (f"{_GROUP}/v1", f"{_GROUP}/v1beta1")
_TOLD_OF_THE_CLUSTER = (
    "server",
    "tls-server-name",
    "insecure-skip-tls-verify",
    "certificate-authority-data",
    "proxy-url",
    "disable-compression",
)


class _Variable(Value, frozen=True):
    name: str
    value: str = ""


class _Program(Value, frozen=True):
    command: str
    api_version: str = ""
    args: tuple[str, ...] = ()
    env: tuple[_Variable, ...] = ()
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = "IfAvailable"


class Issued(Value, frozen=True):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: Time | None = None


class _Answer(Value, frozen=True):
    status: Issued
    api_version: str = ""


def run_login_program(target: Target) -> Issued:
    """Run the program. Its prompts and errors go straight to standard error. Its output is never shown."""
    program = msgspec.convert(target.user["exec"], _Program)

    def failure(problem: str) -> InputError:
        return InputError(f"the login program of {target.description} failed: {' '.join(problem.split())}")

    has_terminal = sys.stdin is not None and sys.stdin.isatty()
    if program.interactive_mode == "Always" and not has_terminal:
        raise failure(f"{program.command} must ask you something, and standard input is not a terminal")
    spec: Document = {"interactive": has_terminal and program.interactive_mode != "Never"}
    spec |= {"cluster": _cluster_info(target.cluster)} if program.provide_cluster_info else {}
    request = {"kind": "ExecCredential", "apiVersion": program.api_version, "spec": spec}
    environment = os.environ | {variable.name: variable.value for variable in program.env}
    environment["KUBERNETES_EXEC_INFO"] = msgspec.json.encode(request).decode()
    # A pipe may hold the manifests, which the program must not eat.
    stdin = None if spec["interactive"] else subprocess.DEVNULL
    try:
        command = [program.command, *program.args]
        done = subprocess.run(command, stdin=stdin, stdout=subprocess.PIPE, env=environment, check=False)
    except OSError as error:
        raise failure(f"cannot run {program.command}: {error.strerror}. {program.install_hint}") from None
    if done.returncode:
        raise failure(f"{program.command} ended with status {done.returncode}")
    try:
        answer = decode_value(_Answer, read_documents(done.stdout, "", may_repeat_keys=True)[0].raw)
    except (InputError, IndexError, msgspec.DecodeError):
        raise failure(f"{program.command} did not print an ExecCredential") from None
    if program.api_version not in _VERSIONS:
        raise failure(f"its apiVersion must be {listed(_VERSIONS, last='or')}")
    if answer.api_version not in ("", program.api_version):
        raise failure(f"{program.command} did not answer in the kubeconfig's {program.api_version}")
    issued = answer.status
    has_pair = issued.client_certificate_data, issued.client_key_data
    if not (all(has_pair) or (issued.token and not any(has_pair))):
        raise failure(f"{program.command} gave neither a token nor a certificate with its key")
    return issued


def _cluster_info(cluster: Document) -> Document:
    info = {key: cluster[key] for key in _TOLD_OF_THE_CLUSTER if key in cluster} | {"config": None}
    if file := cluster.get("certificate-authority"):
        info.setdefault("certificate-authority-data", b64encode(Path(file).read_bytes()).decode())
    for extension in cluster.get("extensions", ()):
        if extension["name"] == f"{_GROUP}/exec":
            info["config"] = extension.get("extension")
    return info
