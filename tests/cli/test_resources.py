"""Disks that fill up, and inputs that change, while a job runs."""

import os
import signal
import subprocess
from pathlib import Path

import duckdb
import faults
import pytest
from support import command, riffle, without_progress


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(
    ("options", "place"),
    [
        (["-o", "small/out"], "small/out"),
        (["-o", "small/out.csv"], "small/out.csv"),
        (["-o", "out", "--scratch", "small", "--memory", "48MB"], "--scratch"),
    ],
)
def test_a_disk_that_fills_up_is_named_and_left_empty(options, place, ranks):
    namespace = ["unshare", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=2m tmpfs small"
    Path("small").mkdir()
    if subprocess.run([*namespace, mount], capture_output=True).returncode != 0:
        pytest.skip("a small disk needs a mount namespace")
    riffle("gen", "gray", "--rows", 900_000, "-o", "big")
    job = command("sort", "big", "--by", "k", *options, ranks=ranks)
    script = f'{mount}; "$@"; status=$?; ls -A small; exit $status'
    result = subprocess.run([*namespace, script, "-", *job], capture_output=True, timeout=120)
    lines = without_progress(result.stderr).decode().splitlines()
    (error,) = (line for line in lines if line.startswith("error:"))
    assert (result.returncode, result.stdout) == (1, b"")
    assert "disk full" in error and place in error
    assert sorted(os.listdir()) == ["big", "small"]


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("name", ["in.parquet", "in.csv"])
def test_an_input_that_is_rewritten_in_mid_job_fails_it(name, ranks):
    def rows_of(digit):
        """Both versions have the same size and layout, so that any mixture can be read."""
        options = "(COMPRESSION uncompressed, ROW_GROUP_SIZE 2048)" if "parquet" in name else ""
        duckdb.sql(
            f"COPY (SELECT i, {digit} AS d FROM range(40000) t(i)) TO 'new-{name}' {options}"
        )
        return Path(f"new-{name}").read_bytes()

    Path(name).write_bytes(rows_of(1))
    later = rows_of(2)
    stop = faults.fault("split-sent", number=signal.SIGSTOP)
    job = faults.start("sort", name, "--by", "i", "-o", "out", ranks=ranks, env=stop)
    faults.wait_for_freeze()
    with open(name, "r+b") as file:
        file.write(later)
    os.kill(faults.victim()[1], signal.SIGCONT)
    _, errors = job.communicate(timeout=120)
    assert job.returncode == 1 and f"{name}: it changed while the job was running" in errors
    assert not Path("out").exists()
