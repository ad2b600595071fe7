"""Runs one workload on one engine and returns its time in seconds."""

import shlex
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl
from pyspark.sql import SparkSession
from workloads import Workload

Inputs = dict[str, Path]


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def run_riffle(work: Workload, inputs: Inputs, out: Path, launcher: list[str]) -> float:
    command = [*launcher, "riffle", *(word.format(**inputs) for word in shlex.split(work.riffle))]
    command += ["-o", str(out)] + (["--memory", work.memory] if work.memory else [])
    return timed(lambda: subprocess.run(command, check=True))


def run_duckdb(work: Workload, inputs: Inputs, out: Path) -> float:
    with duckdb.connect(config={"temp_directory": str(out.parent / "duckdb-spill")}) as db:
        db.execute("SET enable_progress_bar = false")
        if work.memory:
            db.execute(f"SET memory_limit = '{work.memory}'")
        for name, path in inputs.items():
            db.read_parquet(str(path)).create_view(name)
        options = "FORMAT parquet"
        if not work.order:
            db.execute("SET preserve_insertion_order = false")
            by = work.partition_by
            options += f", PARTITION_BY ({by})" if by else ", PER_THREAD_OUTPUT"
        return timed(lambda: db.execute(f"COPY ({work.sql}) TO ? ({options})", [str(out)]))


def run_polars(work: Workload, inputs: Inputs, out: Path) -> float:
    assert work.polars
    query = work.polars(*(pl.scan_parquet(path) for path in inputs.values()))
    target = pl.PartitionBy(out, key=work.partition_by) if work.partition_by else out
    return timed(
        lambda: query.sink_parquet(target, compression="snappy", maintain_order=bool(work.order))
    )


def spark_session() -> SparkSession:
    builder = SparkSession.builder.master("local[*]")
    settings = {"driver.memory": "8g", "driver.host": "127.0.0.1", "ui.enabled": "false"}
    for key, value in settings.items():
        builder = builder.config(f"spark.{key}", value)
    return builder.getOrCreate()


def run_spark(work: Workload, inputs: Inputs, out: Path) -> float:
    spark = spark_session()
    for name, path in inputs.items():
        spark.read.parquet(str(path)).createOrReplaceTempView(name)
    writer = spark.sql(work.sql).write
    return timed(lambda: writer.parquet(str(out), partitionBy=work.partition_by))
