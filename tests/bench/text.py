"""Text to Parquet and back. As a script, measures inflating a .csv.gz, or each codec on a .csv."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
from engines import timed
from tables import COLUMNS


@dataclass(frozen=True)
class Conversion:
    source: str  # Formats, by their extension.
    rows: int
    result: str
    target: float


JSON_TYPES = "{user_id: BIGINT, hot_id: BIGINT, site: TEXT, at_time: TIMESTAMP, amount: DOUBLE}"

CONVERSIONS = {
    "text-csv": Conversion("csv", 10_000_000, "parquet", 2),
    "text-gzip": Conversion("csv.gz", 10_000_000, "parquet", 2.5),
    "text-jsonl": Conversion("jsonl", 5_000_000, "parquet", 2),
    "text-write-csv": Conversion("parquet", 10_000_000, "csv", 1),
}


def ensure_input(folder: Path, work: Conversion, scale: float) -> Path:
    """Returns the events as DuckDB writes them; a .gz file is one member from gzip."""
    rows = max(1, round(work.rows * scale))
    plain = folder / f"events-{rows}.{work.source.removesuffix('.gz')}"
    if not plain.exists():
        unfinished = plain.with_name(f"unfinished-{plain.name}")
        query = f"SELECT {COLUMNS['events']} FROM range({rows}) t(i)"
        duckdb.connect().execute(f"COPY ({query}) TO ?", [str(unfinished)])
        unfinished.rename(plain)
    path = folder / f"events-{rows}.{work.source}"
    if not path.exists():
        subprocess.run(["gzip", "--keep", plain], check=True)
    return path


def run_duckdb(work: Conversion, source: Path, out: Path) -> float:
    with duckdb.connect(config={"preserve_insertion_order": False}) as db:
        db.execute("SET enable_progress_bar = false")
        # DuckDB's own detection fails on the few times that fall on a whole second.
        rows = (
            f"read_json(?, columns = {JSON_TYPES})" if work.source == "jsonl" else "query_table(?)"
        )
        query = f"COPY (FROM {rows}) TO '{out}' (FORMAT {work.result}, PER_THREAD_OUTPUT)"
        return timed(lambda: db.execute(query, [str(source)]))


def run_polars(work: Conversion, source: Path, out: Path) -> float:
    def convert() -> None:
        if work.result == "csv":
            return pl.scan_parquet(source).sink_csv(out, maintain_order=False)
        is_json = work.source == "jsonl"
        rows = pl.scan_ndjson(source) if is_json else pl.scan_csv(source, try_parse_dates=True)
        return rows.sink_parquet(out, compression="snappy", maintain_order=False)

    return timed(convert)


def run_riffle(launcher: list[str]) -> Callable[[Conversion, Path, Path], float]:
    def run(work: Conversion, source: Path, out: Path) -> float:
        words = ["riffle", "convert", str(source), "--format", work.result, "-o", str(out)]
        return timed(lambda: subprocess.run([*launcher, *words], check=True))

    return run


def engines(ranks: int) -> dict[str, Callable[[Conversion, Path, Path], float]]:
    return {
        "DuckDB": run_duckdb,
        "Polars": run_polars,
        "riffle": run_riffle([]),
        "mpirun": run_riffle(["mpirun", "-n", str(ranks)]),
    }


def files_of(work: Conversion, out: Path) -> list[Path]:
    return sorted(out.glob(f"*.{work.result}"))


def fingerprint(work: Conversion, out: Path) -> list[tuple[int, ...]]:
    """The row count and a checksum that ignores the order of rows and the width of integers."""
    values = "user_id::BIGINT, hot_id::BIGINT, site, epoch_us(at_time), amount"
    query = f"SELECT count(*), sum(hash({values})) FROM read_{work.result}(?)"
    return duckdb.connect().execute(query, [list(map(str, files_of(work, out)))]).fetchall()


def check(work: Conversion, folder: Path) -> float:
    """Compares riffle's outputs with DuckDB's, and returns the ratio of their sizes."""
    outputs = [folder / f"out-{engine}" for engine in ("DuckDB", "riffle", "mpirun")]
    expected, *ours = (fingerprint(work, out) for out in outputs)
    assert ours == [expected] * 2, "the rows differ from DuckDB's"
    reference, *sizes = (
        sum(file.stat().st_size for file in files_of(work, out)) for out in outputs
    )
    return max(sizes) / reference


def cpu_seconds(*words: str | Path) -> float:
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return so_far() - before


def describe_inflation(source: Path, profile: Path) -> str:
    """Counting the rows of the plain file costs all that counting the .gz's does but inflating."""

    def count(path: Path) -> float:
        words = ["sql", "--table", f"t={path}", "-e", "SELECT count(*) FROM t", "--threads", "1"]
        return cpu_seconds(
            "mpirun", "--oversubscribe", "-n", "8", "riffle", *words, "--profile", profile
        )

    ours = -count(source.with_suffix("")) + count(source)
    stages = [stage["ranks"] for stage in json.loads(profile.read_text())["stages"]]
    profile.unlink()
    inflated = [
        sum(rank["bytes_inflated"] for rank in ranks) for ranks in zip(*stages, strict=True)
    ]
    theirs = cpu_seconds("rapidgzip", "--count-lines", "--verify", "-P", "8", source)
    return (
        f"on 8 ranks the busiest inflates {max(inflated) * 8 / sum(inflated):.2f}x the mean;"
        f" inflating takes {ours:.2f} CPU seconds, and rapidgzip {theirs:.2f}"
    )


def describe_codecs(source: Path) -> str:
    """Megabytes of text a second, from CSV and to Parquet, with lzip and lzop writing their own."""
    size = source.stat().st_size
    programs = {"lz": ["lzip", "-0", "--member-size=1MiB"], "lzo": ["lzop"]}
    lines = []
    with tempfile.TemporaryDirectory(dir=source.parent) as folder:

        def speed(start: Path, end: Path) -> str:
            words = ["riffle", "convert", str(start), "-o", str(end), "--mode", "overwrite"]
            return f"{size / 1e6 / timed(lambda: subprocess.run(words, check=True)):.0f}"

        for extension in ["gz", "bz2", "xz", "lz", "zst", "lz4", "lzo", "snappy", "sz"]:
            path = Path(folder, f"text.csv.{extension}")
            if extension in programs:
                with source.open("rb") as text, path.open("wb") as packed:
                    subprocess.run(programs[extension], stdin=text, stdout=packed, check=True)
            writing = "" if extension in programs else speed(source, path)
            reading = speed(path, Path(folder, "out"))
            lines.append(
                f"| {extension} | {reading} | {writing} | {size / path.stat().st_size:.1f} |"
            )
    return "\n".join(lines)


if __name__ == "__main__":
    given = Path(sys.argv[1])
    print(
        describe_inflation(given, given.with_suffix(".profile"))
        if given.suffix == ".gz"
        else describe_codecs(given)
    )
