"""The library gives what the commands print."""

from pathlib import Path

import pytest

from kschedctl import library
from tests.running import kschedctl

EXAMPLES = Path(__file__).parents[2] / "examples"
POD, CONFIG = EXAMPLES / "pods/fits.yaml", EXAMPLES / "configs/bin-packing.yaml"
QUESTIONS = [
    (lambda c: c.drain("general-1"), ["drain", "general-1"]),
    (lambda c: c.place(POD, replicas=5), ["place", "-f", POD, "--replicas", 5]),
    (lambda c: c.capacity(POD), ["capacity", "-f", POD]),
    (lambda c: c.diff("default", CONFIG), ["diff", "default", CONFIG]),
    (lambda c: c.explain(files=[POD]), ["explain", "-f", POD]),
    (lambda c: c.explain(), ["explain", "-A"]),
]


def without_commands(document):
    """Those for a manifest name its file, which the library does not claim to know."""
    if isinstance(document, dict):
        return {key: without_commands(value) for key, value in document.items() if key != "commands"}
    return [without_commands(item) for item in document] if isinstance(document, list) else document


def test_each_answer_is_the_commands_whatever_was_asked_before():
    cluster = library.load(demo=True)
    for ask, arguments in QUESTIONS:
        printed = kschedctl(*arguments, "--demo", "-o", "json").json
        assert without_commands(library.as_document(ask(cluster))) == without_commands(printed), arguments


def test_bad_input_raises_one_kind_of_error():
    with pytest.raises(library.InputError, match='no pod "absent"'):
        library.load(demo=True).explain("absent")
