"""Rewrites the tables of docs/functions.md from SHOW FUNCTIONS: document_functions.py RIFFLE"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pyarrow.parquet as pq

PAGE = Path(__file__).parents[2] / "docs" / "functions.md"
MARK = "<!-- tests/sql/document_functions.py writes the rest from SHOW FUNCTIONS. -->\n"


def list_functions(program):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "functions.parquet"
        subprocess.run([program, "sql", "-e", "SHOW FUNCTIONS", "-o", out], check=True)
        return pq.read_table(out).to_pylist()


def render(functions):
    """The page, with a table for each family and a row for each function and its other names."""
    families = defaultdict(lambda: defaultdict(list))
    for function in functions:
        parameters = function["usage"].removeprefix(function["name"])
        family = function["family"]
        section = (function["kind"].lower() != "scalar", family[0].upper() + family[1:])
        families[section][parameters, function["meaning"]].append(function["name"])
    lines = []
    for (_, family), rows in sorted(families.items()):
        lines += ["", f"## {family}", "", "| Function | Result |", "|---|---|"]
        for (parameters, meaning), names in rows.items():
            usage = ", ".join([f"`{names[0]}{parameters}`", *(f"`{name}`" for name in names[1:])])
            cells = (cell.replace("|", r"\|") for cell in (usage, meaning))
            lines.append(f"| {' | '.join(cells)} |")
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(list_functions(sys.argv[1])))
