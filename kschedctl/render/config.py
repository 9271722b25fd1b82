"""The reports of `config view`, `config validate` and `plugins`."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from kschedctl.api.caveats import Caveat
from kschedctl.api.meta import Document
from kschedctl.api.versions import Version
from kschedctl.config.catalogue import Listing
from kschedctl.config.differences import hide_private_keys
from kschedctl.config.review import Review
from kschedctl.config.strict import Finding
from kschedctl.config.v1 import MULTI_POINT
from kschedctl.phrases import counted
from kschedctl.render.common import caveat_blocks, header, with_verdict
from kschedctl.render.page import (
    Block,
    Heading,
    Item,
    Items,
    Line,
    Paragraph,
    Row,
    Span,
    Table,
    Title,
    Tone,
    printable,
)


def view_page(config: Document, review: Review) -> Iterator[Block]:
    counts = [counted(len(config["profiles"]), "profile")]
    counts += [counted(len(config["extenders"]), "extender")] if "extenders" in config else []
    converted = f", converted from {review.converted_from}" if review.converted_from else ""
    yield Title(f"Kubernetes {review.version} with {review.origin}{converted}: {' and '.join(counts)}")
    for profile in config["profiles"]:
        yield from _profile(profile, review.known_plugins)
    for extender in map(hide_private_keys, config.get("extenders", ())):
        yield Heading(f"Extender {extender.pop('urlPrefix', '')}")
        yield Paragraph(list(_settings(extender)))
    yield from _findings("Warnings", _view_warnings(review), Tone.WARNING)
    yield from caveat_blocks(review.caveats)


def _profile(profile: Document, known: Container[str]) -> Iterator[Block]:
    yield Heading(f"Profile {profile['schedulerName']}")
    rows = []
    for point, plugins in profile["plugins"].items():
        entries = [e for e in plugins.get("enabled", ()) if point != MULTI_POINT or e["name"] not in known]
        if entries:
            rows.append(Row([point], [", ".join(_entry(each, known) for each in entries)]))
    yield Table(["Point"], rows, "Plugins in order, with their weights")
    percentage = profile["percentageOfNodesToScore"] or "0, which adapts to the size of the cluster"
    yield Paragraph([f"percentageOfNodesToScore: {percentage}"])
    if configs := profile["pluginConfig"]:
        yield Table(["Plugin"], [Row([e["name"]], list(_settings(e["args"]))) for e in configs], "Args")


def _entry(entry: Document, known: Container[str]) -> str:
    remarks = [str(entry["weight"])] if "weight" in entry else []
    remarks += [] if entry["name"] in known else ["unknown"]
    return f"{entry['name']} ({', '.join(remarks)})" if remarks else str(entry["name"])


def _settings(settings: Document, prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict) and value:
            yield from _settings(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}: {_inline(value)}"


def _inline(value: Any) -> str:
    """Write a setting's value on one line, in YAML's flow style. Weighted names become `cpu=1`."""
    if isinstance(value, dict) and value.keys() == {"name", "weight"}:
        return f"{value['name']}={value['weight']}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _view_warnings(review: Review) -> list[Finding]:
    """List the warnings, less that of an old form, which the view has just converted."""
    return [*(gap for gap in review.gaps if gap.field not in ("apiVersion", "kind")), *review.warnings]


def warning_lines(review: Review) -> Iterator[str]:
    for warning in (*map(str, _view_warnings(review)), *(caveat.message for caveat in review.caveats)):
        yield f"warning: {printable(warning)}\n"


def review_page(review: Review) -> Iterator[Block]:
    counts = {"error": len(review.errors), "warning": len(review.warnings)}
    tally = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    verdict = Span("would refuse", Tone.BAD) if review.errors else Span("would accept", Tone.GOOD)
    yield Title([f"kube-scheduler {review.version} ", verdict, f" {review.origin}{tally and ': '}{tally}"])
    yield from _findings("Errors", review.errors, Tone.BAD)
    yield from _findings("Warnings", review.warnings, Tone.WARNING)
    yield from caveat_blocks(review.caveats)


def review_document(review: Review) -> Document:
    document = {
        **header("ConfigValidation", review.version, review.caveats),
        "config": review.origin,
        "valid": not review.errors,
        "errors": list(map(_finding_document, review.errors)),
        "warnings": list(map(_finding_document, review.warnings)),
    }
    return with_verdict(document, review_page(review), int(bool(review.errors)))


def _finding_document(finding: Finding) -> Document:
    return {"field": finding.field or None, "message": finding.message}


def _findings(heading: str, findings: Sequence[Finding], tone: Tone) -> Iterator[Block]:
    if findings:
        yield Heading(heading)
        yield Items(
            [Item([Span(f.field, tone), f": {f.message}"] if f.field else f.message) for f in findings]
        )


def plugins_page(
    listings: Sequence[Listing], version: Version, caveats: Iterable[Caveat], *, wide: bool = False
) -> Iterator[Block]:
    defaults = sum(listing.is_default for listing in listings)
    yield Title(f"Kubernetes {version} runs {counted(defaults, 'plugin')} by default")
    rows, previous = [], ""
    for listing in listings:
        section = (
            "Only in old configs"
            if listing.is_retired
            else f"From {listing.origin}{'' if listing.is_default else ', off by default'}"
        )
        cells: list[Line] = [listing.name, str(listing.weight or "-"), ", ".join(listing.points)]
        remarks = [listing.purpose, *_settings(listing.default_args)] if wide else []
        rows.append(Row(cells, remarks, section if section != previous else ""))
        previous = section
    headers = ["Plugin", "Weight", "Extension points"]
    yield Table(headers, rows, "Purpose and default args" if wide else "", numeric=frozenset({1}))
    yield from caveat_blocks(caveats)


def plugins_document(listings: Sequence[Listing], version: Version, caveats: Iterable[Caveat]) -> Document:
    plugins = [
        {
            "name": listing.name,
            "purpose": listing.purpose,
            "origin": listing.origin,
            "extensionPoints": list(listing.points),
            "enabledByDefault": listing.is_default,
            "retired": listing.is_retired,
            "weight": listing.weight,
            "args": listing.default_args,
        }
        for listing in listings
    ]
    document = {**header("PluginList", version, caveats), "plugins": plugins}
    return with_verdict(document, plugins_page(listings, version, caveats), 0)
