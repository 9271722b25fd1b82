"""Replacing all that could identify a cluster, in a way that changes no decision.

Every string is replaced unless its field is known to hold a Kubernetes keyword, so a field that
is new to us errs on the safe side.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import msgspec

from kschedctl.api.autoscaling import AUTOSCALER_ANNOTATIONS, AUTOSCALER_KINDS, ConfigMap
from kschedctl.api.decoding import from_document
from kschedctl.api.devices import ResourceSlice
from kschedctl.api.event import Event
from kschedctl.api.meta import Document, Object
from kschedctl.api.queues import QUEUE_KINDS
from kschedctl.api.syntax import parse_int64
from kschedctl.snapshots import vocabulary
from kschedctl.snapshots.autoscaler_texts import AutoscalerTexts
from kschedctl.snapshots.events import is_from_an_autoscaler
from kschedctl.snapshots.pseudonyms import Pseudonyms
from kschedctl.snapshots.selectors import Selectors
from kschedctl.sources.capture import FoundConfig
from kschedctl.sources.inventory import Inventory

_SCHEDULER_MESSAGE = re.compile(r"0/\d+ nodes are available|no nodes available|Scheduling is blocked")
_VERSIONED = re.compile(r"(.*(?:autoscaler|karpenter)[^:@]*)(:v?\d+\.\d+\.\d+).*")
_KEY_AND_VALUE = re.compile(r"(?<![^\s,])([^\s,=:]+)(?:=([^\s,:]+))?")
_FIELD_NAME = re.compile(r"[a-z][A-Za-z0-9]*")
_LONGEST_LABEL = 63
_LEFT_OUT = "the reason is left out"


def anonymized(inventory: Inventory) -> Inventory:
    """Return an anonymized copy of an inventory that has been through `scrubbed`."""
    anonymizer = _Anonymizer(inventory.objects)
    _rewritten(inventory, anonymizer, keep=False)  # this pass only collects the words
    anonymizer.names.assign()
    return _rewritten(inventory, anonymizer, keep=True)


def _rewritten(inventory: Inventory, anonymizer: _Anonymizer, *, keep: bool) -> Inventory:
    namespaces = inventory.coverage.pod_namespaces
    documents = ((type(obj), anonymizer.document(obj)) for obj in inventory.objects)
    return replace(
        inventory,
        objects=[from_document(kind, document) for kind, document in documents if keep],
        default_namespace=anonymizer.text(inventory.default_namespace),
        refused_kinds=dict.fromkeys(inventory.refused_kinds, _LEFT_OUT),
        skipped_kinds=type(inventory.skipped_kinds)(),
        coverage=replace(
            inventory.coverage,
            pod_namespaces=namespaces and list(map(anonymizer.text, namespaces)),
            unread=["a file, whose name is left out"] * bool(inventory.coverage.unread),
            denied=inventory.coverage.denied and _LEFT_OUT,
        ),
        scheduler_configs=list(map(anonymizer.config, inventory.scheduler_configs)),
    )


def _is_read(annotation: str) -> bool:
    is_known = annotation in vocabulary.ANNOTATIONS or annotation.startswith(AUTOSCALER_ANNOTATIONS)
    return is_known or bool(vocabulary.QUEUE_ANNOTATIONS.fullmatch(annotation))


class _Anonymizer:
    def __init__(self, objects: list[Object]) -> None:
        self._selectors = Selectors(objects)
        self.names = Pseudonyms()
        self._uids: dict[str, str] = {"": ""}
        # Label keys that some selector compares with Gt or Lt.
        self._compared: set[str] = set()
        self._autoscaler = AutoscalerTexts(objects, self.text, self._key)
        self._shows_machines = any(type(obj) in AUTOSCALER_KINDS for obj in objects)
        # Whether the messages of the object at hand are a queue's or an autoscaler's.
        self._is_terse = False

    def document(self, obj: Object) -> Document:
        self._is_terse = type(obj) in QUEUE_KINDS or (
            isinstance(obj, Event)
            and (is_from_an_autoscaler(obj) or obj.subject.kind in ("Workload", "PodGroup"))
        )
        document: Document = self.value(obj.document())
        if isinstance(obj, ConfigMap):
            rewrites = {"status": self._autoscaler.status, "priorities": self._autoscaler.priorities}
            document["data"] = {key: rewrites[key](text) for key, text in obj.data.items() if key in rewrites}
        if isinstance(obj, ResourceSlice):
            self._selectors.add_results(obj, document)
        return document

    def value(self, value: Any, field: str = "") -> Any:
        if isinstance(value, list):
            return [self.value(item, field) for item in value]
        if isinstance(value, dict):
            return self._map(value, field)
        if not isinstance(value, str) or vocabulary.KEYWORD_FIELDS.fullmatch(field):
            return value
        if field in vocabulary.KEYWORD_OR_NAME_FIELDS and value.isalpha():
            return value
        if field in vocabulary.KEY_FIELDS:
            return self._key(value)
        if field in ("nodes", "size") and vocabulary.AMOUNT.fullmatch(value):
            return value
        if field in vocabulary.MACHINE_FIELDS and self._shows_machines:
            return value
        if field in ("command", "args"):
            return " ".join(map(self._autoscaler.flag, value.split()))
        if field in vocabulary.FORMATTED:
            # What an autoscaler does depends on its version.
            found = _VERSIONED.fullmatch(value)
            name, tag = found.groups() if found else (value, "")
            return self.names.of(name, vocabulary.FORMAT_WORDS) + tag
        if field in ("message", "note"):
            return self._terse_message(value) if self._is_terse else self._message(value)
        if field == "expression":
            return self._selectors.rewritten(value)
        if (field, value) == ("resource", "pods"):
            return value
        if field == "uid":
            return self._uid(value)
        return self.text(value)

    def text(self, text: str) -> str:
        return text if vocabulary.PUBLIC_TEXT.fullmatch(text) else self.names.of(text)

    def config(self, found: FoundConfig) -> FoundConfig:
        """Anonymize a scheduler config. Plugins and profiles keep their names."""
        origin = "the cluster's scheduler"
        if found.text is None:
            return FoundConfig(origin)
        config = msgspec.json.decode(found.text, type=Document)
        config.pop("leaderElection", None)
        return FoundConfig(origin, msgspec.json.encode(self._settings(config)).decode())

    def _settings(self, value: Any, field: str = "") -> Any:
        if isinstance(value, list):
            return [self._settings(item, field) for item in value]
        if field in ("args", "urlPrefix", "managedResources"):
            return self.value(value, field)
        if isinstance(value, dict):
            return {name: self._settings(item, name) for name, item in value.items()}
        return value

    def _map(self, entries: Document, field: str) -> Document:
        if field == "annotations":
            return {key: self._annotation(key, note) for key, note in entries.items() if _is_read(key)}
        if field == "env":  # only Karpenter's are left
            return {key: item for key, item in entries.items() if key == "name" or str(item).isalpha()}
        if field == "evictionHard":
            return entries
        if field == "nodeInfo":
            return {key: item for key, item in entries.items() if key == "kubeletVersion"}
        if field == "disruptedPods":
            return {self.text(name): time for name, time in entries.items()}
        if field == "attributes":
            return {self.names.of(name): self._attribute(item) for name, item in entries.items()}
        if field in ("capacity", "counters") and all(isinstance(item, dict) for item in entries.values()):
            return {self._key(name): amount for name, amount in entries.items()}  # of a device
        if not any(isinstance(item, dict | list) for item in entries.values()):
            if field in vocabulary.LABEL_MAPS and not entries.keys() & {"matchLabels", "matchExpressions"}:
                return {self._key(key): self._label(key, item) for key, item in entries.items()}
            if field in vocabulary.RESOURCE_MAPS and "count" not in entries and "type" not in entries:
                return {self._key(name): amount for name, amount in entries.items()}
        result = {
            key if _FIELD_NAME.fullmatch(key) else self.text(key): self.value(item, key)
            for key, item in entries.items()
            if key not in vocabulary.DROPPED
        }
        # An operator's own kind.
        if not vocabulary.PUBLIC_API_VERSION.fullmatch(str(entries.get("apiVersion", ""))):
            result |= {each: self.text(str(entries.get(each))) for each in ("apiVersion", "kind")}
        if "device" in entries and isinstance(pool := entries.get("pool"), str):  # a device pool, not Ceph's
            result["pool"] = self.text(pool)
        key, name = entries.get("key"), entries.get("name")
        if field in ("resources", "managedResources") and isinstance(name, str):
            result["name"] = self._key(name)
        if isinstance(key, str) and key != "metadata.name":  # a requirement, a taint or a toleration
            if entries.get("operator") in ("Gt", "Lt", "Gte", "Lte"):
                self._compared.add(key)
            if isinstance(values := entries.get("values"), list):
                result["values"] = [self._label(key, item) for item in values]
            if "value" in entries:
                result["value"] = self._label(key, entries["value"])
        return result

    def _attribute(self, value: Any) -> Any:
        """Anonymize a device attribute. A version must stay one, but its suffix may be a name."""
        if isinstance(value, dict) and isinstance(version := value.get("version"), str):
            return {"version": re.sub(r"(?<=[-+]).*", lambda suffix: self.text(suffix[0]), version)}
        return self.value(value)

    def _uid(self, real: str) -> str:
        return self._uids.setdefault(real, f"uid-{len(self._uids)}")

    def _key(self, key: str) -> str:
        if not vocabulary.PUBLIC_KEY.fullmatch(key):
            return self.names.of(key)
        return vocabulary.USER_CHOSEN_PART.sub(lambda part: self.text(part[0]), key)

    def _label(self, key: str, value: object) -> object:
        if not isinstance(value, str):
            return value
        if self._shows_machines and vocabulary.MACHINE_LABEL.fullmatch(key):
            return value
        made_up = self.text(value)
        if key in self._compared and parse_int64(value) is not None:
            return value
        # A value must stay as valid, or as invalid, as it was.
        if len(value) > _LONGEST_LABEL:
            return made_up.ljust(len(value), "x")
        if len(made_up) > _LONGEST_LABEL:
            return self._uid(value)
        return made_up

    def _annotation(self, key: str, note: object) -> object:
        if not isinstance(note, str) or key.endswith(
            ("/migrated-plugins", "/pod-deletion-cost", "/revision")
        ):
            return note
        if not key.startswith(AUTOSCALER_ANNOTATIONS):
            return self.value(note)
        if key.endswith(("/labels", "/taints")):  # as in `key=value:Effect,...`
            return _KEY_AND_VALUE.sub(
                lambda m: self._key(m[1]) + (f"={self._label(m[1], m[2])}" if m[2] else ""), note
            )
        return note if vocabulary.AMOUNT.fullmatch(note) else self._key(note)

    def _terse_message(self, message: str) -> str:
        """Anonymize a message word by word, leaving the amounts and the words that its writer always uses."""

        def rewritten(found: re.Match[str]) -> str:
            word = found[0]
            if word.lower() in vocabulary.MESSAGE_WORDS or vocabulary.AMOUNT.fullmatch(word):
                return word
            if about := re.fullmatch(r"(node(?:claim)?/)(.+)", word):
                return about[1] + self.text(about[2])
            return self._key(word)

        return re.sub(r"\w+(?:[-./']\w+)*", rewritten, message)

    def _message(self, message: str) -> str:
        """Anonymize a scheduler's message, which is known to quote only names. Leave any other out."""
        if not _SCHEDULER_MESSAGE.match(message):
            return message and _LEFT_OUT

        def rewritten(found: re.Match[str]) -> str:
            if found[1] is not None:  # a taint
                return f"{{{self._key(found[1])}: {self._label(found[1], found[2])}}}"
            if found[3] is not None:
                return f'"{self.text(found[3])}"'
            # A resource, or a name that some plugin has left bare.
            word = found[4]
            is_name = self.names.knows(word) or ("." in word and re.search("[a-z]", word))
            return self._key(word) if is_name else word

        return re.sub(r'\{([^{}: ]+): ([^{}]*)\}|"([^"]*)"|(\w+(?:[-./:]+\w+)+)', rewritten, message)
