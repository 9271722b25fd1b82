"""Why the API server would refuse to create or to update a workload."""

from __future__ import annotations

from kschedctl.admission.defaulting import with_defaults
from kschedctl.admission.field_errors import refused_as_invalid
from kschedctl.admission.namespaces import namespace_rules
from kschedctl.admission.quota import check_count_quota
from kschedctl.admission.validation.pod import template_errors
from kschedctl.api.paths import dotted
from kschedctl.api.pod import Pod
from kschedctl.controllers.base import Controller
from kschedctl.controllers.making import with_added
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.registry import spec_of
from kschedctl.controllers.specs import Spec


def check_workload(controller: Controller) -> None:
    """Raise InputError if no cluster would take the manifest, or RejectedError if this one would not."""
    manifest, live, cluster = controller.manifest, controller.live, controller.cluster
    if faults := _faults(manifest, controller.spec):
        written = WorkloadManifest(manifest.obj)
        if own := faults if live is None else _faults(written, spec_of(written)):
            raise manifest.error(own[0])
        raise refused_as_invalid(manifest.obj, faults)
    if isinstance(manifest.obj, Pod):
        return
    namespace_rules(cluster, manifest.obj.namespace).check_open(manifest.obj)
    if live is None:
        check_count_quota(manifest.obj, cluster)
        return
    behaviours, errors = controller.simulation.behaviours, list(controller.update_errors(live))
    if manifest.path and not manifest.obj.is_custom:  # the stored template stays, and so do its pods
        pod = controller.maker.pod(with_added(manifest.template, {}), "model", manifest.obj, {})
        errors += template_errors(with_defaults(pod, behaviours), behaviours, dotted(manifest.path))
    if errors:
        raise refused_as_invalid(
            manifest.obj, (e.message(as_json=behaviours.api_quotes_values_as_json) for e in errors)
        )


def _faults(manifest: WorkloadManifest, spec: Spec) -> list[str]:
    return list(manifest.faults(spec)) or list(manifest.omissions(spec))
