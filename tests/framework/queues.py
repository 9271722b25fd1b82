"""Queues that are fed pod by pod, without controllers."""

import json

from kschedctl.api.decoding import from_document
from kschedctl.api.kinds import find_kind
from kschedctl.api.versions import parse_version
from kschedctl.cluster.following import Follower
from kschedctl.config.schema import parse_config
from kschedctl.framework.result_cache import ResultCache
from kschedctl.simulation.assembly import SchedulerChoice, assemble
from kschedctl.sources.inventory import Inventory
from tests.config.building import config


def decoded(document):
    return from_document(find_kind(document["apiVersion"], document["kind"]), document)


def queue_of(documents, profiles, version):
    chosen = parse_config(json.dumps(config(profiles=profiles)).encode(), "a config")
    inventory = Inventory("a case", objects=list(map(decoded, documents)))
    return assemble(inventory, SchedulerChoice(chosen, version=parse_version(version))).queue


def submit(queue, document):
    queue.state.cluster.put(made := decoded(document))
    queue.add(made)


def decisions(queue):
    queue.run()
    return [
        (key, each.outcome, each.node, each.message, [victim.key for victim in each.victims])
        for key, each in queue.results.items()
    ]


def made_anew(kind, cluster, *arguments):
    follower = kind(cluster, *arguments)
    follower.follow([], [])
    return follower


def assert_reuse_changes_nothing(monkeypatch, run):
    reused = list(run())
    monkeypatch.setattr(ResultCache, "for_shape_of", lambda *_: None)
    monkeypatch.setattr(Follower, "of", classmethod(made_anew))
    assert reused == list(run())
