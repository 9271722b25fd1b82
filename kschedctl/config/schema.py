"""Reading a scheduler config."""

from __future__ import annotations

import msgspec
from msgspec import Raw

from kschedctl.config.strict import Finding, decode, refuse
from kschedctl.config.v1 import API_VERSION, KIND, Configuration, PluginConfig, ProfileConfig
from kschedctl.errors import InputError
from kschedctl.sources.files import read_file

__all__ = ["Configuration", "PluginConfig", "ProfileConfig", "parse_config", "read_config"]


def read_config(path: str) -> Configuration:
    documents = read_file(path)
    if len(documents) != 1:
        raise InputError(f"{path}: expected one {KIND}, found {len(documents)} documents")
    return parse_config(documents[0].raw, path)


def parse_config(raw: Raw | bytes, origin: str) -> Configuration:
    faults: list[Finding] = []
    config = decode(Configuration, msgspec.json.decode(raw), "", faults)
    if (config.api_version, config.kind) != (API_VERSION, KIND):
        raise InputError(f"{origin}: expected a {KIND} of {API_VERSION}")
    refuse(faults, origin)
    return config
