"""Times the wide set beside DuckDB and Polars, and prints it with the worst ratio first."""

import argparse
import json
import shlex
import statistics
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.orc
from bench import remove, warm
from engines import timed
from polars.testing import assert_frame_equal
from wide_chart import chart
from wide_tables import ensure_table
from wide_workloads import WORKLOADS, Workload

Inputs = dict[str, Path]
Times = dict[str, float]
PEERS = ["DuckDB", "Polars"]
WAYS = ["SQL", "SQL mpirun", "verb", "verb mpirun", "C++", "C++ mpirun"]
ENOUGH_SECONDS = 0.7  # An engine that has run for so long is not run again.


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench wide", description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads, or their beginnings; all by default")
    parser.add_argument("--rows", type=float, nargs="+", default=[1e3, 1e6, 3e7])
    parser.add_argument("--runs", type=int, default=3, help="the best of these counts")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS, help="of running riffle")
    parser.add_argument("--resume", action="store_true", help="keep the last run's results")
    default_folder = Path(__file__).parents[2] / "build" / "bench"
    parser.add_argument("--dir", type=Path, default=default_folder, help="where the data goes")
    return parser.parse_args()


def scan(path: Path) -> pl.LazyFrame:
    """Polars has no reader of ORC, and leaves that to pyarrow."""
    files = sorted(path.glob("[!_.]*")) if path.is_dir() else [path]
    match files[0].suffixes[-2 if files[0].suffix in (".gz", ".zst") else -1]:
        case ".csv":
            return pl.scan_csv(files, try_parse_dates=True)
        case ".tsv":
            return pl.scan_csv(files, try_parse_dates=True, separator="\t")
        case ".jsonl":
            return pl.scan_ndjson(files)
        case ".arrow":
            return pl.scan_ipc(files)
        case ".orc":
            return pl.concat(pl.DataFrame(pyarrow.orc.read_table(file)) for file in files).lazy()
    return pl.scan_parquet(files)


def run_polars(work: Workload, inputs: Inputs, out: Path) -> float:
    def run() -> None:
        frames = {name: scan(path) for name, path in inputs.items()}
        query = (
            work.polars(*frames.values())
            if work.polars
            else pl.SQLContext(frames).execute(work.sql)
        )
        file = out / f"0.{work.format}{'.gz' * (work.compression == 'gzip')}"
        ordered = bool(work.order)
        match work.format, work.compression:
            case "csv", "gzip":
                query.sink_csv(file, compression="gzip", maintain_order=ordered)
            case "csv", _:
                query.sink_csv(file, maintain_order=ordered)
            case "jsonl", _:
                query.sink_ndjson(file, maintain_order=ordered)
            case "arrow", _:
                query.sink_ipc(file, compression="uncompressed", maintain_order=ordered)
            case "orc", _:
                table = query.collect().to_arrow(compat_level=pl.CompatLevel.oldest())
                pyarrow.orc.write_table(table, file, compression="snappy")
            case _, "zstd":
                query.sink_parquet(file, compression="zstd", maintain_order=ordered)
            case _:
                query.sink_parquet(file, compression="snappy", maintain_order=ordered)

    out.mkdir()
    return timed(run)


def duckdb_can_run(work: Workload, inputs: Inputs) -> bool:
    formats = {work.format, *(path.suffix[1:] for path in inputs.values())}
    return not formats & {"arrow", "orc"}


def run_duckdb(work: Workload, inputs: Inputs, out: Path) -> float:
    options = f"FORMAT {work.format.replace('jsonl', 'json')}"
    options += f", COMPRESSION {work.compression}" if work.compression else ""
    options += "" if work.order else ", PER_THREAD_OUTPUT"
    tables = ", ".join(
        f"{name} AS NOT MATERIALIZED (FROM '{path / '*.parquet' if path.is_dir() else path}')"
        for name, path in inputs.items()
    )
    with duckdb.connect(config={"temp_directory": str(out.parent / "duckdb-spill")}) as db:
        db.execute("SET enable_progress_bar = false")
        db.execute(f"SET preserve_insertion_order = {bool(work.order)}")
        copy = f"COPY (WITH {tables} {work.duckdb or work.sql}) TO ? ({options})"
        return timed(lambda: db.execute(copy, [str(out)]))


def run_riffle(way: str, work: Workload, inputs: Inputs, out: Path) -> float:
    command = ["mpirun", "-n", "2"] * way.endswith("mpirun")
    if way.startswith("C++"):
        command += ["frame_bench", "sql", str(out), work.sql, work.format, work.compression]
        command += [str(word) for table in inputs.items() for word in table]
        return float(subprocess.check_output(command))
    command.append("riffle")
    if way.startswith("verb"):
        command += [word.format(**inputs) for word in shlex.split(work.verb)]
    else:
        command += ["sql", "-e", work.sql]
        command += [f"--table={name}={path}" for name, path in inputs.items()]
    command += ["-o", str(out), "--format", work.format]
    command += ["--compression", work.compression] if work.compression else []
    return timed(lambda: subprocess.run(command, check=True, stderr=subprocess.PIPE))


def digest(work: Workload, out: Path, like: pl.Schema) -> pl.DataFrame:
    """Sums that ignore the rows' order unless it is asked for, and the rounding of floats."""

    def typed(name: str, kind: pl.DataType) -> pl.Expr:
        column = pl.col(name)
        if kind == pl.String and name in ("day", "paid"):  # Polars leaves JSON's times as text.
            return column.cast(pl.String).str.replace_all(r"\D", "").str.slice(0, 14)
        if kind == pl.String and name == "price":  # And it quotes decimals.
            return column.cast(pl.Float64)
        return column.cast(kind)

    rows = scan(out).select(typed(name, kind) for name, kind in like.items())
    floats = [name for name, kind in like.items() if kind.is_float()]
    exact = [name for name in like if name not in floats]
    weight = (pl.struct(exact).hash() % 1000).cast(pl.Int64) if exact else pl.lit(1)
    sums = [pl.len().alias("_rows"), weight.sum().alias("_exact")]
    sums += [(pl.col(name).fill_nan(None) * weight).sum() for name in floats]
    if work.order:
        sums.append((pl.struct(*work.order, pl.row_index()).hash() % 1000).sum().alias("_order"))
    return rows.select(sums).collect(engine="streaming")


def size_of(out: Path) -> int:
    return sum(file.stat().st_size for file in (out.rglob("*") if out.is_dir() else [out]))


def measure(work: Workload, rows: int, args: argparse.Namespace) -> Times:
    inputs = {name: ensure_table(args.dir, name, rows) for name in work.tables}
    engines: dict[str, Callable[[Workload, Inputs, Path], float]] = {"Polars": run_polars}
    if duckdb_can_run(work, inputs):
        engines["DuckDB"] = run_duckdb
    for way in args.ways:
        if work.verb or not way.startswith("verb"):
            engines[way] = partial(run_riffle, way)
    best: Times = {}
    sizes = {}
    out = args.dir / "out"
    for name, engine in engines.items():
        times: list[float] = []
        while len(times) < args.runs and sum(times) < ENOUGH_SECONDS:
            remove(out)
            warm(path for path in inputs.values() if path.is_file())
            times.append(engine(work, inputs, out))
        best[name], sizes[name] = min(times), size_of(out)
        if name == "Polars":
            like = scan(out).collect_schema()
            expected = digest(work, out, like)
        elif name not in PEERS:
            assert_frame_equal(digest(work, out, like), expected, rel_tol=1e-9)
    remove(out)
    ours = max(size for name, size in sizes.items() if name not in PEERS)
    return {**best, "Size": ours / sizes.get("DuckDB", sizes["Polars"])}


def speed_ups(times: Times) -> Times:
    peer = min(times[name] for name in PEERS if name in times)
    return {way: peer / times[way] for way in WAYS if way in times}


def table(results: dict[str, Times]) -> str:
    def line(*cells: str) -> str:
        return "| " + " | ".join(cells) + " |"

    ratios = {name: speed_ups(times) for name, times in results.items()}
    ways = [way for way in WAYS if any(way in ratio for ratio in ratios.values())]
    lines = [line("Workload", *PEERS, *ways, "Size"), line(*["---"] * (2 + len(PEERS) + len(ways)))]
    for name in sorted(results, key=lambda name: min(ratios[name].values())):
        times, ratio = results[name], ratios[name]
        theirs = (f"{times[peer]:.3f}" if peer in times else "" for peer in PEERS)
        ours = (f"{times[way]:.3f} ({ratio[way]:.2f}x)" if way in times else "" for way in ways)
        lines.append(line(name, *theirs, *ours, f"{times['Size']:.2f}"))
    means = (
        statistics.geometric_mean(ratio[way] for ratio in ratios.values() if way in ratio)
        for way in ways
    )
    return "\n".join(
        [*lines, line("Geometric mean", "", "", *(f"{mean:.2f}x" for mean in means), "")]
    )


def main() -> None:
    args = parse_arguments()
    chosen = [work for work in WORKLOADS if work.name.startswith(tuple(args.names or [""]))]
    if not chosen:
        raise SystemExit(f"error: the workloads are {', '.join(work.name for work in WORKLOADS)}")
    args.dir.mkdir(parents=True, exist_ok=True)
    series = {}
    for rows in map(int, args.rows):
        record = args.dir / f"wide-{rows}.json"
        results = json.loads(record.read_text()) if args.resume and record.exists() else {}
        for work in chosen:
            if work.name not in results:
                results[work.name] = measure(work, rows, args)
                record.write_text(json.dumps(results, indent=1))
        print(f"{rows:,} rows\n\n{table(results)}\n", flush=True)
        series[f"{rows:,} rows"] = {
            name: speed_ups(times)[args.ways[0]]
            for name, times in results.items()
            if args.ways[0] in times
        }
    (args.dir / "wide.svg").write_text(chart(series))


if __name__ == "__main__":
    main()
