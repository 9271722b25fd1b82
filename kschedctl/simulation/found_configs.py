"""The scheduler configs that a cluster shows, parsed and joined."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import structs

from kschedctl.api.pod import DEFAULT_SCHEDULER
from kschedctl.config.schema import parse_config
from kschedctl.config.v1 import Configuration, ProfileConfig
from kschedctl.errors import InputError
from kschedctl.sources.capture import FoundConfig
from kschedctl.sources.documents import read_documents


def config_of_cluster(found: Sequence[FoundConfig]) -> Configuration:
    """Join the configs that a cluster shows into one. What it does not show is taken to be the default."""
    configs = list(map(parsed, dict.fromkeys(found)))
    own = [each for each in configs if DEFAULT_SCHEDULER in _profile_names(each)]
    main = own[-1] if own else Configuration()
    others = {p.scheduler_name: p for each in configs if each not in own for p in each.profiles}
    if not others:
        return main
    default = (
        structs.replace(each, scheduler_name=each.scheduler_name or DEFAULT_SCHEDULER)
        for each in main.profiles or [ProfileConfig()]
    )
    return structs.replace(main, profiles=(*default, *others.values()))


def _profile_names(config: Configuration) -> set[str]:
    return {each.scheduler_name or DEFAULT_SCHEDULER for each in config.profiles} or {DEFAULT_SCHEDULER}


def parsed(found: FoundConfig) -> Configuration:
    if found.text is None:
        raise InputError(f"{found.origin} cannot be read")
    documents = read_documents(found.text.encode(), found.origin)
    return parse_config(documents[0].raw if documents else b"{}", found.origin)
