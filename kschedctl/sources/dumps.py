"""Reading one dump of any layout, and noting what it left out and what we passed over."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Raw

from kschedctl.api.kinds import plural
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.errors import readable
from kschedctl.phrases import quoted
from kschedctl.sources import archives, exports, sniffing
from kschedctl.sources.adding import add_document, add_if_list, documents_in
from kschedctl.sources.completeness import Signs, pod_namespaces
from kschedctl.sources.coverage import HIDDEN
from kschedctl.sources.documents import Contents, as_utf8, from_utf16, is_packed, try_decode
from kschedctl.sources.inventory import Inventory
from kschedctl.sources.layouts import Entry, Role, classify, cluster_info_namespace, kind_by_name
from kschedctl.sources.limits import ExpansionLimit
from kschedctl.sources.noise import failure_in, naming_noise

# Adds a file to the inventory and returns True, if the file is in its format.
OtherFormat = Callable[[Inventory, Contents, str], bool]
Warn = Callable[[str], object]
# This many bytes of YAML take some seconds to read.
_SLOW_YAML = 30 * 10**6
# Searching a large JSON file for logs, redactions and time offsets would take a tenth of the whole run.
_SEARCHED_UP_TO = 64 * 2**20
_BARE_ARRAY = re.compile(rb'\s*\[\s*\{\s*"metadata"')
_GO_TIME = re.compile(rb"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\S* ([-+]\d{4})")
_NAMED_BY_USER = Entry(Role.OBJECTS)
_MAY_HOLD_OBJECTS = "may hold objects: if so, give it with a --snapshot of its own"


class Dump:
    """The reader that adds one file, folder or archive to an inventory."""

    def __init__(self, inventory: Inventory, other_format: OtherFormat | None, warn: Warn) -> None:
        self._inventory, self._other_format, self._warn = inventory, other_format, warn
        self._first_object, self._had_packed = len(inventory.objects), inventory.packed is not None
        # Set the earlier dumps' namespaces aside, to tell whether this dump is partial by itself.
        self._of_earlier_dumps, inventory.coverage.pod_namespaces = inventory.coverage.pod_namespaces, None
        self._signs, self._sniffer = Signs(), sniffing.Sniffer(inventory.kinds)
        # The roots of tools' trees, and what to do about the files that no layout names, which archives
        # give in any order. Deep in such a tree they are logs and copies of hosts' files.
        self._roots: set[str] = set()
        self._loose: list[tuple[str, Callable[[], None]]] = []
        # Whether the same object may be in it twice.
        self.may_repeat = False

    def wanted(self, path: str) -> int | None:
        """Return how many bytes of a file in a folder or an archive to read. None is all."""
        entry = classify(path, self._inventory.kinds)
        return 0 if entry is None else sniffing.HEAD if entry.role is Role.OTHER else None

    def add(self, data: Contents, origin: str, path: str = "") -> None:
        """Add one file. `path` is its place in a folder, or empty if the user named the file itself."""
        self._add(data, origin, path, ExpansionLimit(origin, len(data)), depth=1)

    def pass_over(self, origin: str, path: str, why: str) -> None:
        """Note a file of a folder or an archive that cannot be read, unless it is named as a log."""
        if (entry := classify(path, self._inventory.kinds)) and entry.tail:
            self._unread(origin, why)
        elif entry and not _is_log(path):
            self._loose.append((origin, lambda: self._unread(origin, why)))

    def finish(self) -> bool:
        """Record the dump's coverage, and return whether it seems to have all pods of the cluster."""
        for origin, add in self._loose:
            if not any(origin.startswith(root) and "/" in origin[len(root) :] for root in self._roots):
                add()
        coverage, objects = self._inventory.coverage, self._inventory.objects[self._first_object :]
        found = pod_namespaces(objects, None if self._had_packed else self._inventory.packed)
        if self._signs.is_partial(objects):
            coverage.add_pods_of(self._signs.collected | found)
        is_whole = coverage.pod_namespaces is None and len(found) > 1
        if self._of_earlier_dumps is not None:
            coverage.add_pods_of(self._of_earlier_dumps)
        return is_whole

    def _unread(self, origin: str, why: str) -> None:
        self._inventory.coverage.unread.append(f"{readable(origin)} {why}")

    def _add(self, data: Contents, origin: str, path: str, limit: ExpansionLimit, depth: int) -> None:
        self.may_repeat |= bool(path)
        entry = classify(path, self._inventory.kinds) if path else _NAMED_BY_USER
        if entry is not None and entry.role is Role.OTHER:
            if self._sniffer.might_hold_objects(data) or (is_packed(data) and not _is_log(path)):
                self._loose.append((origin, lambda: self._unread(origin, _MAY_HOLD_OBJECTS)))
        elif self._other_format and self._other_format(self._inventory, data, origin):
            pass
        elif archives.is_archive(data):
            limit.check_depth(depth)
            for inner, content in archives.members(data, origin, limit, self.wanted):
                place = (f"{origin}: {readable(inner)}", inner) if inner else (origin, path)
                if content is None:
                    self.pass_over(*place, "is a link to a file that the archive lacks")
                else:
                    self._add(content, *place, limit, depth + 1)
        elif entry is not None:
            self._add_file(data, origin, path, entry)

    def _add_file(self, data: Contents, origin: str, path: str, entry: Entry) -> None:
        match entry:
            case Entry(Role.VERSION):
                self._note_version(data)
            case Entry(Role.TIMESTAMP):
                self._note_time(data)
            case Entry(Role.ERRORS, kind) if kind:
                self._note_errors(data, kind)
            case Entry(Role.TEXT) if not sniffing.starts_like_objects(data):
                if doubt := _why_useless(data) or _MAY_HOLD_OBJECTS * self._sniffer.might_hold_objects(data):
                    self._loose.append((origin, lambda: self._unread(origin, doubt)))
            case Entry(Role.TEXT | Role.UNCERTAIN):
                self._loose.append((origin, lambda: self._add_loose(data, origin, path)))
            case _:
                if entry.tail and origin.endswith(entry.tail):
                    self._roots.add(origin.removesuffix(entry.tail))
                if why := _why_useless(data):
                    self._unread(origin, why)
                    self._signs.lacks_pods |= entry.kind is Pod
                else:
                    self._add_text(from_utf16(data, origin), origin, path, entry)

    def _add_loose(self, data: Contents, origin: str, path: str) -> None:
        data = from_utf16(data, origin)
        if why := _why_useless(data):
            self._unread(origin, why)
        elif is_packed(data):
            self._unread(origin, "is packed in a way that is not read: unpack it")
        elif (_BARE_ARRAY.match(data) and kind_by_name(origin)) or self._sniffer.is_relevant(data):
            self._add_text(data, origin, path, Entry(Role.UNCERTAIN))
        elif sniffing.has_objects_without_kind(data):
            self._unread(origin, "has objects that name no kind")
        elif (kind := kind_by_name(origin)) and not sniffing.is_about_something_else(data):
            self._unread(origin, f"is named after {plural(kind)}, and has none in a form that is read")

    def _add_text(self, data: Contents, origin: str, path: str, entry: Entry) -> None:
        inventory, signs = self._inventory, self._signs
        signs.sentinel = entry.sentinel or signs.sentinel
        if entry.namespace:
            signs.collected.add(entry.namespace)
        if entry.sample:
            inventory.coverage.pod_sample, signs.lacks_pods = entry.sample, True
        elif entry.kind is not None:
            inventory.listed_kinds.add(entry.kind)
        is_bulk = len(data) > _SEARCHED_UP_TO and data[:1] == b"{" and b"NodeList" not in data[:200]
        text = as_utf8(data if is_bulk else self._cleaned(bytes(data)), origin)
        if is_bulk and add_if_list(inventory, text, origin):
            return
        if len(text) > _SLOW_YAML and not text[:100].lstrip().startswith((b"{", b"[")):
            self._warn(
                f"{origin}: {len(text) // 10**6:,} MB of YAML is slow to read. "
                "Dump with -o json, or convert it once with: kschedctl snapshot FILE --snapshot DUMP"
            )
        implied = entry.kind or (kind_by_name(origin) if _BARE_ARRAY.match(data) else None)
        with naming_noise(text, origin):
            for raw, place in documents_in(inventory, text, origin):
                self._add_document(raw, place, path, entry, implied)

    def _add_document(
        self, raw: Raw, place: str, path: str, entry: Entry, implied: type[Object] | None
    ) -> None:
        inventory, signs = self._inventory, self._signs
        fields: dict[str, Raw] = try_decode(raw, dict[str, Raw]) or {}
        if exports.add_if_export(inventory, fields, place):
            return
        if exports.add_if_autoscalers_snapshot(inventory, fields, raw, place):
            signs.lacks_pods = self.may_repeat = True
            return
        kind = bytes(fields.get("kind", b""))
        is_unnamed = not (kind or implied or "items" in fields or _is_array_of_objects(raw))
        if entry.role is Role.UNCERTAIN and is_unnamed:
            if sniffing.has_objects_without_kind(bytes(raw)):
                self._unread(place, "has objects that name no kind")
            return
        if entry.kind is not None and bytes(memoryview(raw)[:4]) == b"null":  # Go's empty array
            return
        before = len(inventory.objects)
        add_document(inventory, raw, place, implied)
        signs.lists_controllers |= kind == b'"ReplicationControllerList"'
        if kind == b'"PodList"':
            self.may_repeat |= signs.lists_controllers
            signs.pod_lists.append(len(inventory.objects) == before)
            if not entry.sentinel and (namespace := cluster_info_namespace(path)):
                signs.collected.add(namespace)

    def _cleaned(self, text: bytes) -> bytes:
        inventory = self._inventory
        text = exports.without_logs(text)
        inventory.coverage.redacted |= HIDDEN.encode() in text
        if exports.TIME_OFFSET in text:
            inventory.read_at = inventory.read_at or datetime.now(UTC)
            text = exports.with_times(text, inventory.read_at)
        return text

    def _note_version(self, data: Contents) -> None:
        match try_decode(data):
            case {"string": str(version)} | {"info": {"gitVersion": str(version)}}:
                self._inventory.server_version = version

    def _note_time(self, data: Contents) -> None:
        """Take the time of capture from must-gather's file, which has its start and then its end."""
        for time, offset in _GO_TIME.findall(data[:1000]):
            with suppress(ValueError):
                self._inventory.read_at = datetime.fromisoformat((time + offset).decode())

    def _note_errors(self, data: Contents, kind: type[Object]) -> None:
        """Record why a kind was not collected. The file has a list of messages, or one for each namespace."""
        errors = try_decode(data)
        if isinstance(errors, dict):
            errors = list(errors.values())
        if errors and isinstance(errors, list):
            self._inventory.refused_kinds[kind] = " ".join(str(errors[0]).split())[:300]
            self._signs.lacks_pods |= kind is Pod


def _why_useless(data: Contents) -> str | None:
    """Say what a file is, if it is what a failed kubectl leaves."""
    if len(data) >= sniffing.HEAD:
        return None
    text = sniffing.head_of(data)
    if not text.strip():
        return "is empty"
    if not re.search(rb'(apiVersion|kind)"?:', text) and (failure := failure_in(text)):
        return f"holds only an error: {quoted(failure)}"
    match try_decode(text):
        case {"kind": "Status", "message": str(message)}:  # as curl saves it
            return f"holds only an error: {quoted(message)}"
    return None


def _is_log(path: str) -> bool:
    return ".log" in path.rpartition("/")[2]


def _is_array_of_objects(raw: Raw) -> bool:
    items = try_decode(raw, list[dict[str, Raw]])
    return items is not None and all(item.keys() >= {"kind", "metadata"} for item in items)
