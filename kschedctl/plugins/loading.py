"""Loading plugins that are not ours. Only --plugin and installed packages can name code to run."""

from __future__ import annotations

import importlib.util
import inspect
import sys
import traceback
from collections.abc import Iterable, Iterator
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from kschedctl.errors import InputError
from kschedctl.framework import interface
from kschedctl.plugin import Plugin
from kschedctl.plugins.registry import Registry

ENTRY_POINT_GROUP = "kschedctl.plugins"


def load_plugins(files: Iterable[str]) -> Registry:
    """Return a registry with our plugins, those of installed packages, and those of the files."""
    registry = Registry()
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        origin = f"package {entry.dist.name if entry.dist else entry.name}"
        try:
            found = entry.load()
        except Exception as error:
            raise _failure(origin, error) from None
        plugins = _plugins_in(found) if isinstance(found, ModuleType) else filter(_is_plugin, [found])
        _register_all(registry, plugins, origin)
    for file in dict.fromkeys(files):
        _register_all(registry, _plugins_in(_imported(file)), file)
    return registry


def _register_all(registry: Registry, plugins: Iterable[type], origin: str) -> None:
    if not (found := list(plugins)):
        raise InputError(f"{origin}: it defines no subclass of kschedctl.plugin.Plugin")
    for plugin in found:
        registry.register(plugin, origin)


def _imported(file: str) -> ModuleType:
    path = Path(file)
    spec = importlib.util.spec_from_file_location(f"kschedctl_plugin_{path.stem}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise InputError(f"--plugin {file}: no such .py file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        # Unlike the loader, this leaves no __pycache__.
        exec(compile(path.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise _failure(file, error) from None
    return module


def _plugins_in(module: ModuleType) -> Iterator[type]:
    for name, member in vars(module).items():
        if _is_plugin(member) and member.__module__ == module.__name__ and not name.startswith("_"):
            yield member


def _is_plugin(member: object) -> bool:
    return inspect.isclass(member) and issubclass(member, Plugin | interface.Plugin)


def _failure(origin: str, error: BaseException) -> InputError:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == origin]
    place = f"{origin}, line {lines[-1]}" if lines else origin
    return InputError(f"{place}: cannot load the plugin: {type(error).__name__}: {error}")
