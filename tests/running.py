"""Running the program in this process, as a user would from a shell."""

import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from kschedctl.cli.main import run


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def pod(self):
        (only,) = self.json["pods"]
        return only

    @property
    def prose(self):
        """The output with its line breaks and padding taken out."""
        return " ".join(self.out.split())

    @property
    def caveats(self):
        return [caveat["code"] for caveat in self.json["caveats"]]


def kschedctl(*arguments, stdin="", columns=100, **environment):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    variables = {
        "COLUMNS": str(columns),
        "KSCHEDCTL_DEBUG": "1",
        "FORCE_COLOR": "",
        "NO_COLOR": "",
        **environment,
    }
    with (
        patch.dict(os.environ, variables),
        patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        for name in [name for name, value in variables.items() if not value]:
            del os.environ[name]
        status = run([str(argument) for argument in arguments])
    return Result(status, out.buffer.getvalue().decode(), err.getvalue())


def saved(folder, name, content):
    """A list of objects is saved as a List."""
    path = folder / name
    is_list = isinstance(content, list)
    path.write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": content} if is_list else content)
    )
    return path
