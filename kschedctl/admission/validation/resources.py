"""Requests and limits, of containers and of the whole pod."""

from __future__ import annotations

from kschedctl.admission import field_errors as field
from kschedctl.admission.field_errors import FieldErrors, TypedString, Verbatim
from kschedctl.admission.totals import container_total
from kschedctl.api.pod import PodSpec, Resources
from kschedctl.api.quantity import Quantity, in_scheduler_units, parse_quantity
from kschedctl.api.requests import (
    STANDARD_RESOURCES,
    is_hugepages,
    is_native,
    is_pod_level,
    is_well_formed_extended,
)
from kschedctl.api.syntax import label_key_errors
from kschedctl.api.versions import Behaviours

# Names without a domain that only quotas may use.
_OBJECT_COUNTS = (
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
)
_OF_QUOTAS = [f"{side}.{name}" for side in ("requests", "limits") for name in STANDARD_RESOURCES]
_STANDARD = (*STANDARD_RESOURCES, *_OBJECT_COUNTS, *_OF_QUOTAS, "storage", "requests.storage")


def pod_level_errors(spec: PodSpec, behaviours: Behaviours) -> FieldErrors:
    path, requests, limits = "spec.resources", spec.resources.requests, spec.resources.limits
    if not requests and not limits:
        return
    yield from resource_errors(path, spec.resources, behaviours, of_pod=True)
    at_least = "must be greater than or equal to aggregate container"
    for name, total in container_total(spec, "requests").items():
        if total > requests.get(name, total):
            rule = f"{at_least} requests of {total}"
            yield field.invalid(f"{path}.requests[{name}]", str(requests[name]), rule)
    for name, total in container_total(spec, "limits").items():
        if is_hugepages(name) and total > limits.get(name, total):
            yield field.invalid(f"{path}.limits[{name}]", str(limits[name]), f"{at_least} limits of {total}")
    for index, container in enumerate(spec.containers):
        for name, limit in container.resources.limits.items():
            if limit > limits.get(name, limit):
                rule = f"must be less than or equal to pod limits of {limits[name]}"
                yield field.invalid(f"{path}.containers[{index}][{name}].limits", str(limit), rule)


def resource_errors(
    path: str, resources: Resources, behaviours: Behaviours, of_pod: bool = False
) -> FieldErrors:
    name_errors = _pod_name_errors if of_pod else _container_name_errors
    as_json = behaviours.api_quotes_values_as_json
    for side, amounts in (("limits", resources.limits), ("requests", resources.requests)):
        for name, amount in amounts.items():
            entry = f"{path}.{side}[{name}]"
            yield from name_errors(entry, TypedString(name) if as_json else Verbatim(name))
            yield from _amount_errors(entry, name, amount, as_json)
            if side == "requests":
                yield from _request_errors(path, name, amount, resources.limits.get(name))
            if is_hugepages(name) and not _is_whole_pages(name, amount):
                rule = f"{amount} is not positive integer multiple of {name}"
                yield field.invalid(entry, str(amount), rule)
    names = resources.limits.keys() | resources.requests.keys()
    if any(map(is_hugepages, names)) and names.isdisjoint(("cpu", "memory")):
        yield field.forbidden(path, "HugePages require cpu or memory")


def _as_go_struct(amount: Quantity) -> Verbatim:
    """Print an amount as Go does if it was written in thousandths. Go keeps the scale of the spelling."""
    number = f"resource.int64Amount{{value:{int(amount)}, scale:-3}}"
    unused = "resource.infDecAmount{Dec:(*inf.Dec)(nil)}"
    return Verbatim(f'resource.Quantity{{i:{number}, d:{unused}, s:"{amount}", Format:"DecimalSI"}}')


def _amount_errors(path: str, name: str, amount: Quantity, as_json: bool) -> FieldErrors:
    if amount < 0:
        yield field.invalid(path, str(amount), "must be greater than or equal to 0")
    if amount % 1000 and (name in _OBJECT_COUNTS or is_well_formed_extended(name)):
        yield field.invalid(path, str(amount) if as_json else _as_go_struct(amount), "must be an integer")


def _request_errors(path: str, name: str, request: Quantity, limit: Quantity | None) -> FieldErrors:
    exact = is_hugepages(name) or not is_native(name)
    if limit is None:
        if exact:
            yield field.required(f"{path}.limits", "Limit must be set for non overcommitable resources")
    elif request != limit if exact else request > limit:
        relation = "equal" if exact else "less than or equal"
        rule = f"must be {relation} to {name} limit of {limit}"
        yield field.invalid(f"{path}.requests", str(request), rule)


def _is_whole_pages(name: str, amount: Quantity) -> bool:
    try:
        page = parse_quantity(name.removeprefix("hugepages-"))
    except ValueError:
        return False
    return page > 0 and page % 1000 == 0 and in_scheduler_units(name, amount) % (page // 1000) == 0


def _general_name_errors(name: str) -> list[str]:
    if errors := label_key_errors(name):
        return errors
    if "/" in name or name in _STANDARD or is_hugepages(name.removeprefix("requests.")):
        return []
    return ["must be a standard resource type or fully qualified"]


def _container_name_errors(path: str, name: str) -> FieldErrors:
    errors = _general_name_errors(name)
    if "/" not in name and name not in STANDARD_RESOURCES and not is_hugepages(name):
        errors.append("must be a standard resource for containers")
    if not is_native(name) and not is_well_formed_extended(name):
        errors.append("doesn't follow extended resource name standard")
    return field.each_invalid(path, name, errors)


def _pod_name_errors(path: str, name: str) -> FieldErrors:
    if errors := _general_name_errors(name):
        yield from field.each_invalid(path, name, errors)
    elif not is_pod_level(name):
        yield from field.one_of(path, name, "cpu", "hugepages-", "memory")
