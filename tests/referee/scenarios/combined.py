"""Features of several families in one scenario."""

from tests.referee.scenarios import evict, nominated, profile, resize, storage, terms
from tests.referee.scenarios.draft import Draft


def combined(rng):
    draft = Draft(rng, most_nodes=6)
    draft.populate(most=1)
    draft.prioritise(draft.subject, draft.pick("mid", "high", "top"))
    groups = [
        evict.OBSTACLES,
        nominated.NOMINEES,
        [resize.reshaped_neighbours, resize.scarce_resources],
        storage.FEATURES,
        terms.FEATURES,
        profile.TUNINGS,
    ]
    for group in draft.some(groups, 3, 4):
        draft.apply(group, 1, 1)
    if draft.chance(0.4):
        evict.budgets(draft)
    if draft.chance(0.15):
        nominated.own_nomination(draft)
    return draft.scenario()
