"""Runs riffle as a user would, and reads what it wrote with other tools."""

import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

IS_SANITIZED = "RIFFLE_SANITIZED" in os.environ
# A sanitized rank takes most of a second to start.
RANKS = [1, 3] if IS_SANITIZED else [1, 2, 3, 7]
TINY = (
    "batch_rows=100,split_bytes=2KB,message_bytes=1KB,partition_bytes=4KB,"
    "store_bytes=20KB,work_bytes=64KB,row_group_rows=300"
)
IS_OPEN_MPI = b"HYDRA" not in subprocess.check_output([os.environ["MPIRUN"], "--version"])
SLURM_MPI = "pmix" if IS_OPEN_MPI else "pmi2"

measures_memory = pytest.mark.skipif(IS_SANITIZED, reason="sanitizers multiply memory and time")


def command(*words, ranks=None, wrapper=()):
    launcher = [os.environ["MPIRUN"], "-n", str(ranks)] if ranks else []
    return [*launcher, *wrapper, os.environ["RIFFLE"], *map(str, words)]


def without_progress(stderr):
    """Any job may take a second on a busy machine."""
    return re.sub(rb"(?m)^(progress|done): .*\n", b"", stderr)


def run(*words, ranks=None, wrapper=(), tuning="", env=None, keeps_progress=False):
    variables = {**os.environ, "RIFFLE_TEST_TUNING": tuning, **(env or {})}
    result = subprocess.run(
        command(*words, ranks=ranks, wrapper=wrapper),
        env=variables,
        capture_output=True,
        stdin=subprocess.DEVNULL,
        timeout=600,
    )
    if not keeps_progress:
        result.stderr = without_progress(result.stderr)
    return result


def riffle(*words, **options):
    """Returns standard output, and insists on success with nothing on standard error."""
    result = run(*words, **options)
    assert result.returncode == 0 and not result.stderr, result.stderr.decode()
    return result.stdout.decode()


def failure(*words, status=1, **options):
    """Returns the one error message, and insists that the job left nothing behind."""
    before = set(Path().rglob("*"))
    result = run(*words, **options)
    errors = [line for line in result.stderr.decode().splitlines() if line.startswith("error:")]
    assert (result.returncode, len(errors)) == (status, 1), result.stderr.decode()
    assert set(Path().rglob("*")) - {Path("profile.json")} == before
    return errors[0]


def ulimit(option):
    """A wrapper that applies the limit to the ranks and not to the launcher."""
    return ["bash", "-c", f'ulimit {option} && exec "$@"', "-"]


def write(path, table=None, /, row_group_size=None, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns) if table is None else table, path, row_group_size)
    return path


def parts(out):
    return [Path(out)] if Path(out).is_file() else sorted(Path(out).rglob("part-*"))


def read(out):
    def read_part(part):
        if part.suffix == ".arrow":
            return pa.ipc.open_file(part).read_all()
        return pq.ParquetFile(part, page_checksum_verification=True).read()

    table = pa.concat_tables(map(read_part, parts(out)))
    table.validate(full=True)
    return table


def spelt(table):
    """The rows as text, in which NaN equals NaN and -0.0 differs from 0.0."""
    return [repr(row) for row in table.to_pylist()]


def spark_key(value):
    """A sort key with Spark's ascending order: NULL first, NaN last, -0.0 as 0.0."""
    if value is None:
        return (0,)
    if isinstance(value, float) and math.isnan(value):
        return (2,)
    if isinstance(value, dict):
        value = list(value.values())
    return (1, tuple(map(spark_key, value)) if isinstance(value, list) else value)


def counters(name, stage=-1):
    """One counter of each rank, from profile.json."""
    stages = json.loads(Path("profile.json").read_text())["stages"]
    return [rank[name] for rank in stages[stage]["ranks"]]


def imbalance(values):
    return max(values) / (sum(values) / len(values))


def resident_megabytes(*words, ranks):
    """Runs a job, and returns the sum of its ranks' peak resident memory."""
    measure = (
        "import os, subprocess, sys;"
        "_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], close_fds=False).pid, 0);"
        "os.write(1, b'%d\\n' % usage.ru_maxrss); sys.exit(status != 0)"
    )
    output = riffle(*words, ranks=ranks, wrapper=[sys.executable, "-S", "-c", measure])
    return sum(map(int, output.split())) / 1024
