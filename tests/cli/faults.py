"""Jobs with known results, and ways to break them at a chosen place."""

import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import duckdb
import pyarrow as pa
from support import command, parts, read, run, write

SMALL = "batch_rows=500,split_bytes=20KB,partition_bytes=30KB,store_bytes=200KB,row_group_rows=900"
ROWS = 20_000

# Each job, and the query that gives its rows. Those with ORDER BY are compared in order.
JOBS = {
    "sort": ("sort facts.parquet --by site,k", "FROM facts ORDER BY site NULLS FIRST, k, id"),
    "join": (
        "join facts.parquet keys.parquet --on k --how full --strategy hash",
        "FROM facts FULL JOIN keys USING (k)",
    ),
    "merge": (
        "join facts.parquet keys.parquet --on k --strategy merge",
        "FROM facts JOIN keys USING (k)",
    ),
    "split": (
        "join facts.parquet keys.parquet --on k --strategy hash --partition-by shade",
        "SELECT * EXCLUDE (shade) FROM facts JOIN keys USING (k)",
    ),
}


def write_inputs():
    rng = random.Random(7)
    sites = [None, *(f"site-{number}" for number in range(40))]
    write(
        "facts.parquet",
        row_group_size=500,
        id=range(ROWS),
        k=[5 if rng.random() < 0.3 else rng.randrange(4000) for _ in range(ROWS)],
        site=[rng.choice(sites) for _ in range(ROWS)],
        note=[f"{rng.getrandbits(60):x}" for _ in range(ROWS)],
    )
    keys = range(0, 6000, 2)
    write("keys.parquet", row_group_size=300, k=[5, *keys], shade=[0, *(k % 3 for k in keys)])


def words_of(job, out="out"):
    return [*JOBS[job][0].split(), "-o", out]


def assert_result(job, out="out"):
    tables = {name: read(f"{name}.parquet") for name in ["facts", "keys"]}
    database = duckdb.connect()
    for name, table in tables.items():
        database.register(name, table)
    query = JOBS[job][1]
    expected = pa.table(database.sql(query).arrow())
    actual = read(out).select(expected.column_names).cast(expected.schema)
    if "ORDER BY" not in query:
        order = [(name, "ascending") for name in expected.column_names]
        expected, actual = expected.sort_by(order), actual.sort_by(order)
    assert actual.equals(expected)


def fault(point, count=1, number=signal.SIGKILL, rank=0):
    """The environment in which a rank signals itself, once, on passing a point."""
    marker = Path("fault").absolute()
    marker.unlink(missing_ok=True)
    return {"RIFFLE_TEST_FAULT": f"{point} {count} {int(number)} {rank} {marker}"}


def preloaded(source):
    """The environment in which the C functions of `source` replace the system's."""
    compiler = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-xc", "-", "-o", "stubs.so"]
    subprocess.run(compiler, input="#include <errno.h>\n" + source, text=True, check=True)
    return {
        "LD_PRELOAD": str(Path("stubs.so").absolute()),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }


def without_rename_flags(locks=True):
    """The environment in which renames are as on NFS and Lustre, which cannot exchange names."""
    no_locks = "" if locks else "int flock(int file, int how) { return errno = ENOSYS, -1; }"
    return preloaded(
        no_locks
        + """
        int renameat(int, const char*, int, const char*);
        int renameat2(int a, const char* from, int b, const char* to, unsigned flags) {
            return flags == 0 ? renameat(a, from, b, to) : (errno = EINVAL, -1);
        }"""
    )


def has_fired():
    return Path("fault").exists() and Path("fault").read_text().endswith("\n")


def victim():
    """The host and process that the fault struck."""
    _, host, process = Path("fault").read_text().split()
    return host, int(process)


def resumable(*words, ranks=None, env=None, tuning=SMALL):
    options = ["--checkpoint", "ck", "--profile", "profile.json"]
    return run(*words, *options, ranks=ranks, env=env, tuning=tuning)


def succeed(*words, **options):
    """Returns standard error."""
    result = resumable(*words, **options)
    assert result.returncode == 0, result.stderr.decode()
    assert not list(Path().glob(".riffle-*"))
    return result.stderr.decode()


def kill_at(point, *words, count=1, rank=0, **options):
    result = resumable(*words, env=fault(point, count, rank=rank), **options)
    assert has_fired() and result.returncode != 0, result.stderr.decode()
    return result


def start(*words, ranks=None, env=None, stdin=subprocess.DEVNULL):
    return subprocess.Popen(
        command(*words, ranks=ranks),
        env={**os.environ, "RIFFLE_TEST_TUNING": SMALL, **(env or {})},
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def state_of(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def wait_for_freeze():
    wait_until(has_fired)
    wait_until(lambda: state_of(victim()[1]) == "T")


def restored():
    return [stage["restored"] for stage in json.loads(Path("profile.json").read_text())["stages"]]


def ids(out="out"):
    return read(out)["id"].to_pylist() if parts(out) else None
