"""Families of edge-case scenarios. Each takes a `random.Random` and returns {cluster, manifest, config}."""

from tests.referee.scenarios import (
    admission,
    combined,
    dated,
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
