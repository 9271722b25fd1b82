"""Draws the README's picture from real output: python -m tests.picture > docs/explain.svg"""

import io
import re

from rich.console import Console
from rich.text import Text

from tests.running import kschedctl

COMMAND = "explain --demo deploy/checkout -n shop --top 3"
COLUMNS = 118

if __name__ == "__main__":
    page = Text.from_ansi(kschedctl(*COMMAND.split(), columns=COLUMNS, FORCE_COLOR="1").out.rstrip())
    console = Console(width=COLUMNS, record=True, file=io.StringIO())
    console.print(page)
    svg = console.export_svg(title=f"kschedctl {COMMAND}", unique_id="explain")
    print(re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL))  # it should fetch nothing
