"""`kschedctl snapshot`."""

import sys
from typing import Annotated

from typer import Argument, Option

from kschedctl.cli.endings import writing_output
from kschedctl.errors import InputError, file_errors
from kschedctl.options import Scheduler
from kschedctl.sources.options import Source

STDOUT = "-"


def snapshot(
    *,
    file: Annotated[str, Argument(metavar="FILE", help="Where to save it; - is standard output.")],
    as_list: Annotated[
        bool, Option("--as-list", help="Write a plain Kubernetes List, in JSON, for other tools.")
    ] = False,
    anonymize: Annotated[
        bool, Option("--anonymize", help="Replace names, labels and images, to share a case in public.")
    ] = False,
    no_digests: Annotated[
        bool, Option("--no-digests", help="Leave out the digests, which could give away a weak password.")
    ] = False,
    namespace: Annotated[
        str | None,
        Option("--namespace", "-n", metavar="NAME", help="What to read if the whole cluster is forbidden."),
    ] = None,
    source: Source,
) -> None:
    """Save the cluster, or convert a dump, for offline use.

    The file gives the same answers as its source, and loads much faster than a dump.
    It has no Secrets, environment variables, commands, arguments or storage settings: only
    short digests of each template's, so that `place` can tell whether a manifest changes them.

    \b
    Examples:
      kschedctl snapshot prod.ksched
      kschedctl snapshot case.ksched --snapshot support-bundle.tar.gz --anonymize
      kschedctl explain -A --snapshot prod.ksched
    """
    from kschedctl.api.node import Node
    from kschedctl.api.pod import Pod
    from kschedctl.cli.finishing import FRONT_END
    from kschedctl.commands import loading
    from kschedctl.phrases import counted
    from kschedctl.snapshots import writer
    from kschedctl.snapshots.anonymizing import anonymized
    from kschedctl.snapshots.scrubbing import scrubbed
    from kschedctl.sources.gaps import input_caveats
    from kschedctl.sources.saving import check_writable, replace_file

    if file != STDOUT:
        check_writable(file)
    elif not as_list and sys.stdout and sys.stdout.isatty():
        raise InputError("a snapshot is not text: give a file name, or --as-list")
    loading.check_one_stdin(source.snapshot)
    loader = loading.Loader(source, Scheduler(), FRONT_END)
    loader.namespace, loader.all_events = namespace, True
    with FRONT_END.progress_bar("Making the snapshot"):
        inventory = scrubbed(loader.read(), digests=not no_digests)
        if anonymize:
            inventory = anonymized(inventory)
        chunks = writer.as_list(inventory) if as_list else list(writer.as_snapshot(inventory))
    if file == STDOUT:
        with writing_output():
            sys.stdout.buffer.writelines(chunks)
    else:
        with file_errors("write", file):
            size = replace_file(file, chunks)
    kinds = [type(obj) for obj in inventory.objects]
    for caveat in input_caveats(inventory, set(kinds)):
        loading.warn(caveat.message)
    if file != STDOUT and sys.stdout:
        nodes, pods = kinds.count(Node), kinds.count(Pod)
        others = counted(len(kinds) - nodes - pods, "other object")
        saved = f"{counted(nodes, 'node')}, {counted(pods, 'pod')} and {others}"
        with writing_output():
            print(f"Saved {saved} to {file} ({-(-size // 1024):,} KiB).")
