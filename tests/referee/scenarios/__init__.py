"""Families of edge-case scenarios. Each takes a `random.Random` and returns {cluster, manifest, config}."""

from tests.referee.scenarios import (
    admission,
    combined,
    dated,
    devices,
    evict,
    focused,
    large,
    nominated,
    profile,
    resize,
    storage,
    terms,
)

FAMILIES = {
    "evict": evict.evict,
    "nominated": nominated.nominated,
    "resize": resize.resize,
    "storage": storage.storage,
    "terms": terms.terms,
    "profile": profile.profile,
    "admission": admission.admission,
    "combined": combined.combined,
    "large": large.large,
    **focused.FAMILIES,
    "dated": dated.dated,
    "capacity": dated.capacity,
}
# The device families need 1.34 or later, so they are drawn only when asked for.
ALL_FAMILIES = FAMILIES | devices.FAMILIES | devices.GATED_FAMILIES
