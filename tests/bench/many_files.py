"""Times queries on a table of 10,000 key=value folders, each with one small file."""

import argparse
import resource
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

ROWS_PER_FILE = 100
QUERIES = {
    "all files": "SELECT count(*), sum(v), max(name) FROM {table}",
    "one folder": "SELECT count(*), sum(v), max(name) FROM {table} WHERE k = 17",
}


def ensure_table(folder: Path, files: int) -> Path:
    table = folder / f"folders-{files}"
    if not table.exists():
        folder.mkdir(parents=True, exist_ok=True)
        rows = f"""SELECT i // {ROWS_PER_FILE} AS k, i AS v, i / 7 AS x, 'n' || i % 13 AS name
                   FROM range({files * ROWS_PER_FILE}) t(i)"""
        unfinished = table.with_name(f"unfinished-{table.name}")
        with duckdb.connect(config={"threads": 1}) as db:
            db.execute("SET enable_progress_bar = false")
            options = "FORMAT parquet, PARTITION_BY (k), OVERWRITE"
            db.execute(f"COPY ({rows}) TO ? ({options})", [str(unfinished)])
        unfinished.rename(table)
    return table


def run_duckdb(query: str, table: Path, merges: bool) -> str:
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        files = f"read_parquet(?, hive_partitioning = true, union_by_name = {merges})"
        (row,) = db.execute(query.format(table=files), [f"{table}/*/*.parquet"]).fetchall()
        return ",".join(map(str, row))


def run_riffle(query: str, table: Path, launcher: list[str]) -> str:
    words = ["riffle", "sql", "--quiet", "--table", f"t={table}", "-e", query.format(table="t")]
    return subprocess.check_output([*launcher, *words], text=True).splitlines()[-1]


def cpu_seconds() -> float:
    usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(run: Callable[[], str]) -> tuple[float, float, str]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    result = run()
    return time.perf_counter() - wall, cpu_seconds() - cpu, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3, help="the best of these counts")
    parser.add_argument("--dir", type=Path, default=Path(__file__).parents[2] / "build" / "bench")
    args = parser.parse_args()
    table = ensure_table(args.dir, args.files)
    engines: dict[str, Callable[[str, Path], str]] = {
        "DuckDB": partial(run_duckdb, merges=False),
        "DuckDB, union_by_name": partial(run_duckdb, merges=True),
        "riffle": partial(run_riffle, launcher=[]),
        "mpirun -n 2": partial(run_riffle, launcher=["mpirun", "-n", "2"]),
    }
    print("| Query | Engine | Seconds | CPU seconds |\n|---|---|---|---|")
    for name, query in QUERIES.items():
        answers: set[str] = set()
        for engine, run in engines.items():
            runs = [measure(partial(run, query, table)) for _ in range(args.runs)]
            walls, cpus, results = zip(*runs, strict=True)
            answers.update(results)
            print(f"| {name} | {engine} | {min(walls):.3f} | {min(cpus):.3f} |", flush=True)
        if len(answers) > 1:
            raise SystemExit(f"the results differ: {answers}")


if __name__ == "__main__":
    main()
