"""Decides whether riffle's output counts: DuckDB's rows, in its order, readable by all."""

from pathlib import Path

import duckdb
import polars as pl
import pyarrow.dataset
from engines import spark_session
from workloads import Workload


def data_files(out: Path) -> list[str]:
    return [str(out)] if out.is_file() else sorted(map(str, out.rglob("*.parquet")))


def size_of(out: Path) -> int:
    return sum(Path(file).stat().st_size for file in data_files(out))


def fingerprint(out: Path) -> list[tuple[int, ...]]:
    """The row count and a checksum that ignores the order of rows."""
    table = duckdb.connect().read_parquet(data_files(out))
    columns = ", ".join(f'"{name}"' for name in sorted(table.columns))
    return table.aggregate(f"count(*), sum(hash({columns}))").fetchall()


def check(work: Workload, out: Path, reference: Path, with_spark: bool) -> None:
    expected = fingerprint(reference)
    rows = expected[0][0]
    assert fingerprint(out) == expected, "the rows differ from DuckDB's"

    frame = pl.read_parquet(data_files(out))
    assert frame.height == rows, "Polars reads another number of rows"
    if work.order:
        keys = pl.read_parquet(data_files(reference), columns=list(work.order))
        assert frame.select(work.order).equals(keys), "the order differs from DuckDB's"

    batches = pyarrow.dataset.dataset(data_files(out)).to_batches()
    assert sum(map(len, batches)) == rows, "pyarrow reads another number of rows"
    if with_spark:
        table = spark_session().read.parquet(str(out))
        assert table.selectExpr("count(*)", "max(hash(*))").first()[0] == rows
