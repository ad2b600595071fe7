"""The 22 TPC-H queries as one script, on riffle and on DuckDB."""

import csv
import math
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

import duckdb

TABLES = ["region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"]
Rows = Sequence[Sequence[object]]


class Run(NamedTuple):
    seconds: float  # For riffle, from the start of the process to its end.
    query_seconds: dict[str, float]
    rows: dict[str, Rows]


def queries(scale: float) -> dict[str, str]:
    paths = sorted((Path(__file__).parents[1] / "tpch").glob("q*.sql"))
    texts = {path.stem: path.read_text() for path in paths}
    texts["q11"] = texts["q11"].replace("0.0001", f"{0.0001 / scale:.10f}")
    return texts


def ensure_tables(folder: Path, writer: str, scale: float) -> Path:
    """Returns the folder of the tables, writing it on first use. DuckDB copies riffle's."""
    path = folder / (f"tpch{scale:g}" + ("" if writer == "riffle" else f"-{writer}"))
    if path.exists():
        return path
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        unfinished = Path(temporary) / "tables"
        if writer == "riffle":
            generate = ["riffle", "gen", "tpch", "--scale", str(scale), "-o", str(unfinished)]
            subprocess.run(generate, check=True)
        else:
            with connect(ensure_tables(folder, "riffle", scale)) as db:
                for table in TABLES:
                    (unfinished / table).mkdir(parents=True)
                    db.table(table).write_parquet(str(unfinished / table / "part-0.parquet"))
        unfinished.rename(path)
    return path


def connect(tables: Path) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    db.execute("SET parquet_metadata_cache = true")  # As riffle keeps footers through a script.
    for table in TABLES:
        db.read_parquet(str(tables / table / "*.parquet")).create_view(table)
    return db


def run_duckdb(tables: Path, texts: dict[str, str]) -> Run:
    seconds: dict[str, float] = {}
    rows: dict[str, Rows] = {}
    with connect(tables) as db:
        for name, text in texts.items():
            start = time.perf_counter()
            rows[name] = db.execute(text).fetchall()
            seconds[name] = time.perf_counter() - start
    return Run(sum(seconds.values()), seconds, rows)


def run_riffle(command: list[str], tables: Path, texts: dict[str, str]) -> Run:
    """A query's time is that between the marks that the script prints around its result."""
    mark = "SELECT 1 AS mark;\n"
    script = mark + "".join(text + mark for text in texts.values())
    command = [*command, "--format", "csv", "-e", script]
    command += [f"--table={table}={tables / table}" for table in TABLES]
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=DEVNULL, stdout=PIPE, text=True) as job:
        times, outputs = split_at_marks(job.stdout or [])
    seconds = time.perf_counter() - start
    assert job.returncode == 0, f"riffle failed after {len(times) - 1} queries"
    return Run(
        seconds,
        {name: times[i + 1] - times[i] for i, name in enumerate(texts)},
        {name: [row or [""] for row in csv.reader(outputs[i][2:])] for i, name in enumerate(texts)},
    )


def split_at_marks(lines: Iterable[str]) -> tuple[list[float], list[list[str]]]:
    times: list[float] = []
    outputs: list[list[str]] = []
    for line in lines:
        if line == "mark\n":
            times.append(time.perf_counter())
            outputs.append([])
        else:
            outputs[-1].append(line)
    return times, outputs


def same_value(spelt: object, expected: object) -> bool:
    if isinstance(expected, float):  # Where DuckDB gives a double, Spark rounds a decimal.
        return math.isclose(float(str(spelt)), expected, rel_tol=1e-12, abs_tol=1e-6)
    if isinstance(expected, Decimal):
        return Decimal(str(spelt)) == expected
    return spelt == ("" if expected is None else str(expected))


def check(ours: Run, theirs: Run) -> None:
    for name, rows in ours.rows.items():
        expected = theirs.rows[name]
        assert len(rows) == len(expected), f"{name}: {len(rows)} rows, not {len(expected)}"
        for row, other in zip(rows, expected, strict=True):
            same = len(row) == len(other) and all(map(same_value, row, other))
            assert same, f"{name}: {row} is not {other}"


def best_of(runs: list[Run]) -> dict[str, float]:
    best = {name: min(run.query_seconds[name] for run in runs) for name in runs[0].query_seconds}
    return best | {"all": min(run.seconds for run in runs)}
