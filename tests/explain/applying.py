"""Applies a fix's JSON `changes`. It shares no code with the product, so that it can check it."""

import copy


def patched(document, operations):
    """RFC 6902's add, replace and remove, failing wherever the RFC says that they must."""
    document = copy.deepcopy(document)
    for operation in operations:
        empty, *tokens = operation["path"].split("/")
        assert empty == ""
        *parents, last = (token.replace("~1", "/").replace("~0", "~") for token in tokens)
        parent = document
        for token in parents:
            parent = parent[int(token) if isinstance(parent, list) else token]
        if isinstance(parent, list):
            last = len(parent) if last == "-" else int(last)
            assert 0 <= last <= len(parent)
        assert operation["op"] in ("add", "replace", "remove")
        if operation["op"] != "add":
            del parent[last]
        if operation["op"] == "remove":
            continue
        if isinstance(parent, list):
            parent.insert(last, copy.deepcopy(operation["value"]))
        else:
            parent[last] = copy.deepcopy(operation["value"])
    return document


def is_target(change, obj):
    metadata = obj["metadata"]
    own = obj["kind"], metadata.get("namespace", ""), metadata["name"]
    return own == (change["kind"], change["namespace"], change["name"])


def applied(changes, cluster, pod):
    """The cluster's objects and the pod, after the changes."""
    objects = [pod, *cluster]
    for change in changes:
        if change["action"] == "create":
            objects.append(change["object"])
            continue
        (index,) = (index for index, obj in enumerate(objects) if is_target(change, obj))
        if change["action"] == "delete":
            assert index > 0
            del objects[index]
        else:
            objects[index] = patched(objects[index], change["patch"])
    return objects[1:], objects[0]
