"""A printed patch must do what the edit did that was simulated."""

import copy
import random

import pytest
from jsonpatch import apply_patch

from kschedctl.api.changes import Delete, Edit, Patch, apply_edits, merged
from kschedctl.api.node import Node
from kschedctl.api.paths import dotted
from kschedctl.api.pod import Pod

KEYS = ["a", "b", "0", "x/y", "~1"]


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        pytest.param({"a": 1}, [Edit("set", ("a",), 2)], {"a": 2}, id="set replaces"),
        pytest.param({}, [Edit("set", ("a", "x/y"), 1)], {"a": {"x/y": 1}}, id="set makes its maps"),
        pytest.param({"a": None}, [Edit("set", ("a", "b"), 1)], {"a": {"b": 1}}, id="a null is no map"),
        pytest.param(
            {}, [Edit("append", ("a",), n) for n in (1, 2)], {"a": [1, 2]}, id="append makes its list"
        ),
        pytest.param(
            {"a": list(range(12))},
            [Edit("remove", ("a", index)) for index in range(11)] + [Edit("set", ("a", 11), "last")],
            {"a": ["last"]},
            id="indexes are those of the unedited list",
        ),
    ],
)
def test_edits(before, edits, after):
    document = copy.deepcopy(before)
    operations = apply_edits(document, edits)
    assert document == apply_patch(before, operations) == after


@pytest.mark.parametrize(
    "edit",
    [
        Edit("remove", ("b",)),
        Edit("remove", ("a", 1)),
        Edit("set", ("a", 1), 0),
        Edit("set", ("b", 0, "c"), 0),
    ],
)
def test_a_path_that_cannot_be_made(edit):
    with pytest.raises(LookupError):
        apply_edits({"a": [0]}, [edit])


def drawn_value(rng, depth):
    shape = rng.choice(["map", "list", "number"]) if depth else "number"
    if shape == "map":
        return {key: rng.choice([drawn_value(rng, depth - 1)] * 5 + [None]) for key in rng.sample(KEYS, 3)}
    return (
        [drawn_value(rng, depth - 1) for _ in range(rng.randrange(4))]
        if shape == "list"
        else rng.randrange(99)
    )


def possible_edits(rng, value, path):
    """Children come before their parents, so no edit loses its target to an earlier one."""
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from possible_edits(rng, value[step], (*path, step))
    if isinstance(value, list):
        yield Edit("append", path, drawn_value(rng, 1))
    elif isinstance(value, dict) or value is None:
        yield Edit("set", (*path, "new", rng.choice(KEYS)), drawn_value(rng, 1))
        yield Edit("append", (*path, "new", "list"), drawn_value(rng, 1))
    else:
        yield Edit("set", path, drawn_value(rng, 1))
    yield Edit("remove", path)


def test_random_edits_equal_their_operations_and_stay_unchanged_themselves():
    rng = random.Random(1)
    for _ in range(500):
        before = {"spec": drawn_value(rng, 3)}
        edits = [edit for edit in possible_edits(rng, before["spec"], ("spec",)) if rng.random() < 0.3]
        document, untouched = copy.deepcopy((before, edits))
        operations = apply_edits(document, edits)
        assert apply_patch(before, operations) == document
        assert edits == untouched


def test_patches_of_one_object_are_merged_without_repeats():
    pod, node = Pod(), Node()
    first, second = (Edit("append", ("a",), {"key": key}) for key in "xy")
    changes = [Patch(pod, (first,)), Delete(node), Patch(pod, (second, first)), Delete(node)]
    assert merged(changes) == [Patch(pod, (first, second)), Delete(node)]


def test_a_path_is_shown_as_kubernetes_shows_it():
    assert dotted(("spec", "containers", 0, "image")) == "spec.containers[0].image"
