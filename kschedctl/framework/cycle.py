"""One pod's passage through a profile, and the state that plugins keep along the way."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from kschedctl.api.pod import Pod
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.cluster import Cluster
from kschedctl.framework.chance import Chance
from kschedctl.framework.status import PluginError

if TYPE_CHECKING:
    from kschedctl.framework.profile import Profile

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class StateKey(Generic[T]):
    """`when_missing` is upstream's error for a config that runs a step without the one before it."""

    when_missing: str = "not found"


@dataclass(frozen=True)
class Cycle:
    pod: Pod
    cluster: Cluster
    behaviours: Behaviours
    profile: Profile
    chance: Chance = field(default_factory=Chance)
    state: dict[StateKey[Any], Any] = field(default_factory=dict)
    skipped_filters: set[str] = field(default_factory=set)

    def write(self, key: StateKey[T], value: T) -> None:
        self.state[key] = value

    def read(self, key: StateKey[T]) -> T:
        if key not in self.state:
            raise PluginError(key.when_missing)
        return cast(T, self.state[key])
