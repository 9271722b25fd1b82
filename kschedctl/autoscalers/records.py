"""What the autoscalers would do, as plain records that outlast the trial that they come from."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from kschedctl.api.caveats import Caveat
from kschedctl.api.meta import Object
from kschedctl.framework.remedy import Remedy
from kschedctl.phrases import capitalized, sentence

KARPENTER, CLUSTER_AUTOSCALER = "karpenter", "cluster-autoscaler"
TITLES = {KARPENTER: "Karpenter", CLUSTER_AUTOSCALER: CLUSTER_AUTOSCALER}


class Why(enum.IntEnum):
    """Why no node comes, from the nearest miss to the farthest."""

    UNKNOWN = enum.auto()  # one may come: it depends on what the input does not show
    STUCK = enum.auto()  # a launch fails, or its node never gets ready
    NEVER_JOINS = enum.auto()
    BACKOFF = enum.auto()
    LIMIT = enum.auto()
    NOT_READY = enum.auto()  # the pool, or the autoscaler itself
    DISAGREES = enum.auto()  # the autoscaler counts on a node that the scheduler refuses
    PREFERENCE = enum.auto()
    TOPOLOGY = enum.auto()
    MIN_VALUES = enum.auto()
    HOST_PORT = enum.auto()
    SIZE = enum.auto()
    VOLUME = enum.auto()
    OFFERING = enum.auto()
    TAINT = enum.auto()
    RESOURCE = enum.auto()  # its nodes have none of it, such as GPUs
    LABEL = enum.auto()
    NO_TYPES = enum.auto()  # the pool allows none, whatever the pod
    STATIC = enum.auto()  # the pool never grows for pods
    IGNORED = enum.auto()  # the autoscaler does not act on such a pod


@dataclass(frozen=True)
class SettingRemedy(Remedy):
    """A remedy that is made in the cloud, or in the autoscaler's own flags."""

    # Where the setting is, as a whole sentence.
    setting: str = ""
    # The objects that are changed only so that they show the new setting. No command edits them.
    mirrors: tuple[Object, ...] = ()


@dataclass(frozen=True)
class Refusal:
    why: Why
    autoscaler: str
    # None if it holds for all pools.
    pool: str | None
    # A clause that names the pool, and has the numbers.
    summary: str
    # The resource, label key, taint or object that it is about.
    subject: str = ""
    # Where an amount is short: what is needed and what there is, in the scheduler's units.
    needed: int | None = None
    available: int | None = None
    # Candidates. Each ends this refusal, and may uncover the next.
    remedies: tuple[Remedy, ...] = ()
    # What to do where no trial can prove it, as whole sentences.
    advice: str = ""
    # Whether the pool has a taint too, which makes it the farther miss.
    is_tainted: bool = False

    @property
    def sentence(self) -> str:
        return sentence(
            self.summary if self.summary.startswith(self.autoscaler) else capitalized(self.summary)
        )

    @property
    def distance(self) -> tuple[Why, bool, float]:
        """Return a key that sorts the nearest miss first."""
        return self.why, self.is_tainted, 1 - (self.available or 0) / self.needed if self.needed else 1


class Pool(NamedTuple):
    autoscaler: str
    name: str
    # What to call it in a sentence, such as `group apps` for aks-apps-31840276-vmss.
    title: str


@dataclass(frozen=True)
class NewNode:
    name: str
    pool: Pool
    # All the options that the request leaves to the cloud. The first of each is taken as launched.
    instance_types: tuple[str, ...]
    zones: tuple[str, ...]
    # For an hour, if known.
    price: float | None
    pods: tuple[str, ...]


class Unplaced(NamedTuple):
    pod: str
    # Nearest miss first.
    reasons: tuple[Refusal, ...]

    @property
    def summary(self) -> str:
        return "; ".join(each.summary for each in self.reasons if each.why is self.reasons[0].why)


@dataclass(frozen=True)
class ScaleUp:
    # Those still to be asked for, and those that have been.
    nodes: Sequence[NewNode]
    on_their_way: Sequence[NewNode]
    refused: Sequence[Unplaced]
    unknown: Sequence[Unplaced]
    # Whole sentences on what was assumed, or could go another way.
    notes: Sequence[str]
    caveats: Sequence[Caveat]

    def after(self, earlier: ScaleUp | None) -> ScaleUp:
        """Add what an earlier stage of the same run has led to. Its nodes may have been undone since."""
        if earlier is None:
            return self
        return replace(
            self,
            nodes=list({node.name: node for node in (*earlier.nodes, *self.nodes)}.values()),
            refused=list({each.pod: each for each in (*earlier.refused, *self.refused)}.values()),
            unknown=list({each.pod: each for each in (*earlier.unknown, *self.unknown)}.values()),
            caveats=list(dict.fromkeys((*earlier.caveats, *self.caveats))),
        )

    @cached_property
    def unplaced(self) -> dict[str, Unplaced]:
        return {each.pod: each for each in (*self.refused, *self.unknown)}

    @cached_property
    def hosts(self) -> dict[str, NewNode]:
        """Map each pod that gets a new node to that node."""
        return {pod: node for node in (*self.nodes, *self.on_their_way) for pod in node.pods}


class Hold(NamedTuple):
    """Something that keeps an autoscaler from removing a node."""

    # A whole clause, with the names and numbers.
    summary: str
    # The pod that is responsible, if one is.
    pod: str | None = None


class KeptNode(NamedTuple):
    """A node that its autoscaler would not remove."""

    node: str
    autoscaler: str
    holds: list[Hold]
