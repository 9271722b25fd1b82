"""`--server-dry-run`: the pod as the real API server and its webhooks would store it."""

from __future__ import annotations

import re
from http import HTTPStatus

import orjson

from kschedctl.admission.field_errors import RejectedError
from kschedctl.admission.limit_ranger import enforce_ranges, ranges_of, with_range_defaults
from kschedctl.admission.quota import OVER_QUOTA, check_room
from kschedctl.api.caveats import CaveatCode
from kschedctl.api.changes import rewritten
from kschedctl.api.pod import Pod
from kschedctl.api.policy import ResourceQuota
from kschedctl.api.quantity import parse_quantity
from kschedctl.errors import InputError, RefusedError
from kschedctl.simulation.state import State

_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY)
# What the API server says when a pod needs something that the same manifests may create.
_NOT_THERE_YET = re.compile(
    r'(namespaces|serviceaccount|RuntimeClass) "[^"]*" not found|no PriorityClass with'
)


def dry_run(state: State, pod: Pod) -> Pod | None:
    """Ask the server to admit the pod. Return None if it gives no answer. Raises RejectedError."""
    if (ask := state.webhooks.dry_run) is None:
        return None
    document = pod.document()
    # The name may be taken, and the owner may not exist yet.
    metadata = {key: value for key, value in document["metadata"].items() if key in ("labels", "annotations")}
    answers, key = state.webhooks.answers, (pod.namespace, orjson.dumps([metadata, document.get("spec")]))
    if key not in answers:
        try:
            answers[key] = ask(
                pod.namespace, document | {"metadata": metadata | {"generateName": f"{pod.name}-"}}
            )
        except RefusedError as refusal:
            answers[key] = refusal
    if isinstance(answer := answers[key], RefusedError):
        _raise_if_final(state, pod, answer)
        return None
    stored = orjson.loads(answer)
    changed = {key: stored["metadata"].get(key) for key in ("labels", "annotations")}
    merged = document | {"metadata": document["metadata"] | changed, "spec": stored["spec"]}
    # The server does not know the ranges that come with the manifests.
    ranges = ranges_of(state.cluster, pod.namespace)
    pod = with_range_defaults(rewritten(pod, merged), ranges)
    enforce_ranges(pod, ranges)
    return pod


def _raise_if_final(state: State, pod: Pod, refusal: RefusedError) -> None:
    """Raise the server's refusal, or add a caveat if it may not hold by the time that the pod is made."""
    message = re.sub(r'^(pods|Pod) "[^"]*"', lambda found: f'{found[1]} "{pod.name}"', str(refusal))
    if excess := OVER_QUOTA.search(message):
        # The manifests may raise the quota, and a rollout frees some of it.
        pairs = (each.split("=") for each in excess[2].split(","))
        requested = {name: parse_quantity(amount) for name, amount in pairs}
        if (quota := state.cluster.get(ResourceQuota, excess[1], pod.namespace)) is None:
            raise RejectedError(message)
        check_room(quota, pod, requested, state.cluster)
    elif not _NOT_THERE_YET.search(message):
        if refusal.status not in _REFUSALS or "cannot create resource" in message:
            raise InputError(f"--server-dry-run: {refusal}")
        raise RejectedError(message)
    reason = re.sub(r'^pods "[^"]*" is forbidden: ', "", message)
    state.add_caveat(CaveatCode.WEBHOOKS, f"A dry run failed, so webhooks were left out: {reason}")
