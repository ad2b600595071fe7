"""Runs the manual's shell examples as they are written, on files with the names that they use."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest
from support import riffle

ROOT = Path(__file__).parents[2]

# What these need is set up where they are tested: Slurm, snapshots, plugins, a browser, a build.
ELSEWHERE = {"slurm.md", "hdf5.md", "user-functions.md", "install.md", "architecture.md"}
NOT_RIFFLE = re.compile(r"^(\./dev|chromium) .*$", re.MULTILINE)

EVENTS = "SELECT *, at_time::DATE AS day, at_time AS time FROM 'plain.parquet'"
TABLES = {
    "january.parquet february.parquet": "FROM 'plain.parquet'",
    "events.parquet events/0.parquet days/0.parquet": EVENTS,
    "survey.csv monday.csv tuesday.csv logs/a.csv": f"{EVENTS} ORDER BY at_time LIMIT 9",
    "users.parquet": "SELECT range AS id, DATE '2024-01-01' AS day FROM range(1000)",
    "particles/0.parquet": "SELECT range / 2 AS mass FROM range(10)",
    "halos.csv": "SELECT range AS halo FROM range(10)",
}


def examples():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        for number, block in enumerate(blocks if page.name not in ELSEWHERE else []):
            if "riffle " in (script := NOT_RIFFLE.sub("", block)):
                yield pytest.param(script, id=f"{page.name}-{number}")


def write_inputs(script):
    """Those that the script names, unless it makes them itself."""
    made = {name.split(".")[0] for name in re.findall(r"(?:gen|split) .*-o (\S+)", script)}
    riffle("gen", "events", "--rows", 2000, "-o", "plain.parquet")
    for names, query in TABLES.items():
        for name in names.split():
            if re.split(r"[./]", name)[0] not in made:
                Path(name).parent.mkdir(exist_ok=True)
                duckdb.sql(f"COPY ({query}) TO '{name}'")
    riffle("convert", "plain.parquet", "-o", "warehouse/events", "--format", "orc")
    Path("log.gz").write_bytes(gzip.compress(Path("survey.csv").read_bytes()))
    Path("calls.vcf.gz").write_bytes(gzip.compress(b"##fileformat=VCFv4.2\n#CHROM\tID\n1\t.\n"))
    Path("raw.txt").write_text('1,"[""a""]"\n')
    Path("etl.sql").write_text("SELECT count(*) FROM events WHERE day = :day")
    shutil.copytree(ROOT / "tests" / "tpch", "tests/tpch")


@pytest.mark.parametrize("script", list(examples()))
def test_an_example_runs(script):
    write_inputs(script)
    smaller = re.sub(r"--scale \d+", "--scale 0.01", re.sub(r"(--rows \d+)000\b", r"\1", script))
    folders = [str(Path(os.environ[name]).parent) for name in ("RIFFLE", "MPIRUN")]
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", smaller],
        env={**os.environ, "PATH": os.pathsep.join([*folders, os.environ["PATH"]])},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
