"""Times riffle beside its peers, file to file. docs/performance.md describes the method."""

import argparse
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import group_by
import hdf5
import text
import tpch
import windows
import workloads
from checks import check, size_of
from engines import Inputs, run_duckdb, run_polars, run_riffle, run_spark
from tables import ensure_table
from workloads import Workload

Engine = Callable[[Workload, Inputs, Path], float]
COLUMNS = ["DuckDB", "Polars", "Spark", "riffle", "mpirun"]
WIDTHS = [20, 8, *[6] * len(COLUMNS), 13, 4, 9]
WORKLOADS = [*workloads.WORKLOADS, *group_by.WORKLOADS, *windows.WORKLOADS]
TPCH_SCALES = {"tpch-sf1": 1, "tpch-sf10": 10}
NAMES = [*(work.name for work in WORKLOADS), *text.CONVERSIONS, *TPCH_SCALES, *hdf5.NAMES]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    names = ", ".join(NAMES)
    parser.add_argument("names", nargs="*", help=f"workloads, or their beginnings: {names}")
    parser.add_argument("--scale", type=float, default=1, help="fraction of the usual rows")
    parser.add_argument("--runs", type=int, default=3, help="the best of these counts")
    parser.add_argument("--ranks", type=int, default=2, help="ranks under mpirun")
    parser.add_argument("--inputs", nargs="+", choices=["duckdb", "riffle"], help="who writes them")
    parser.add_argument("--spark", action="store_true", help="time Spark; it reads the output too")
    parser.add_argument("--one-file", action="store_true", help="riffle writes one file")
    default_folder = Path(__file__).parents[2] / "build" / "bench"
    parser.add_argument("--dir", type=Path, default=default_folder, help="where the data goes")
    return parser.parse_args()


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def warm(paths: Iterable[Path]) -> None:
    """Some machines empty the page cache of files that have been idle for seconds."""
    for path in paths:
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass


def measure(work: Workload, writer: str, args: argparse.Namespace) -> str:
    """Runs the workload on every engine, and returns a row of the table."""
    inputs = {name: ensure_table(args.dir, name, writer, args.scale) for name in work.tables}
    engines: dict[str, Engine] = {"DuckDB": run_duckdb}
    if work.polars:
        engines["Polars"] = run_polars
    engines["riffle"] = partial(run_riffle, launcher=[])
    engines["mpirun"] = partial(run_riffle, launcher=["mpirun", "-n", str(args.ranks)])
    suffix = ".parquet" if args.one_file and not work.partition_by else ""
    outputs = {name: args.dir / f"out-{name}{suffix}" for name in COLUMNS}

    best: dict[str, float] = {}
    runs = [run for run in engines.items() for _ in range(args.runs)]
    for name, engine in runs + [("Spark", run_spark)] * args.spark:
        remove(outputs[name])
        warm(inputs.values())
        best[name] = min(engine(work, inputs, outputs[name]), best.get(name, float("inf")))

    ours = ["riffle", "mpirun"]
    for name in ours:
        check(work, outputs[name], outputs["DuckDB"], args.spark)
    size = max(size_of(outputs[name]) for name in ours) / size_of(outputs["DuckDB"])
    for out in outputs.values():
        remove(out)

    return result_row(work.name, writer, best, work.target, size)


def measure_tpch(name: str, writer: str, args: argparse.Namespace) -> str:
    """Returns a row for each query, which may take twice DuckDB's time, and one for the script."""
    scale = TPCH_SCALES[name] * args.scale
    tables = tpch.ensure_tables(args.dir, writer, scale)
    engines = {
        "DuckDB": tpch.run_duckdb,
        "riffle": partial(tpch.run_riffle, ["riffle", "sql"]),
        "mpirun": partial(tpch.run_riffle, ["mpirun", "-n", str(args.ranks), "riffle", "sql"]),
    }
    runs: dict[str, list[tpch.Run]] = {engine: [] for engine in engines}
    for engine, run in list(engines.items()) * args.runs:
        warm(tables.rglob("*.parquet"))
        runs[engine].append(run(tables, tpch.queries(scale)))
    for engine in ["riffle", "mpirun"]:
        tpch.check(runs[engine][0], runs["DuckDB"][0])
    best = {engine: tpch.best_of(runs[engine]) for engine in engines}
    return "\n".join(
        result_row(
            f"{name} {query}",
            writer,
            {engine: best[engine][query] for engine in engines},
            1 if query == "all" else 0.5,
        )
        for query in best["DuckDB"]
    )


def measure_text(name: str, args: argparse.Namespace) -> str:
    work = text.CONVERSIONS[name]
    source = text.ensure_input(args.dir, work, args.scale)
    engines = text.engines(args.ranks)
    best = dict.fromkeys(engines, float("inf"))
    for engine, run in list(engines.items()) * args.runs:
        remove(args.dir / f"out-{engine}")
        warm([source])
        best[engine] = min(best[engine], run(work, source, args.dir / f"out-{engine}"))
    size = text.check(work, args.dir)
    for engine in engines:
        remove(args.dir / f"out-{engine}")
    return result_row(name, "duckdb", best, work.target, size)


def result_row(
    label: str, writer: str, best: dict[str, float], target: float, size: float | None = None
) -> str:
    ours = ["riffle", "mpirun"]
    peer = min(seconds for name, seconds in best.items() if name not in ours)
    ratios = [peer / best[name] for name in ours]
    met = min(ratios) >= target and (size or 1) <= 1.1
    cells = [label, writer, *(f"{best[name]:.3f}" if name in best else "" for name in COLUMNS)]
    cells += [" / ".join(f"{ratio:.1f}x" for ratio in ratios), f"{size:.2f}" if size else ""]
    return table_row([*cells, f"{target:g}x {'met' if met else 'MISSED'}"])


def table_row(cells: list[str], widths: list[int] = WIDTHS) -> str:
    return "| " + " | ".join(map(str.ljust, cells, widths)) + " |"


def main() -> None:
    args = parse_arguments()
    chosen = [name for name in NAMES if name in args.names]
    starts = tuple(start for start in args.names or [""] if start not in NAMES)
    chosen += [name for name in NAMES if name.startswith(starts) and name not in chosen]
    if not chosen:
        raise SystemExit("error: no workload has such a name; see --help")
    args.dir.mkdir(parents=True, exist_ok=True)
    of_hdf5 = [name for name in chosen if name in hdf5.NAMES]
    if of_hdf5:
        for cells in (hdf5.HEADER, ["---"] * len(hdf5.HEADER)):
            print(table_row(cells, hdf5.WIDTHS))
        for name in of_hdf5:
            print(table_row(hdf5.measure(name, args, warm), hdf5.WIDTHS), flush=True)
        chosen = [name for name in chosen if name not in of_hdf5]
        if not chosen:
            return
        print()
    header = ["workload", "input by", *COLUMNS, "speed-up", "size", "target"]
    print(table_row(header), table_row(["---"] * len(header)), sep="\n")
    works = {work.name: work for work in WORKLOADS}
    for name in chosen:
        if name in text.CONVERSIONS:
            print(measure_text(name, args), flush=True)
            continue
        for writer in args.inputs or ["duckdb", "riffle"]:
            if name in works:
                print(measure(works[name], writer, args), flush=True)
            else:
                print(measure_tpch(name, writer, args), flush=True)


if __name__ == "__main__":
    main()
