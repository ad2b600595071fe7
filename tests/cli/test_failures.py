"""Whatever goes wrong, there is one message, no new output and no litter."""

import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest
from samples import all_types
from support import RANKS, SLURM_MPI, command, failure, read, riffle, run, ulimit, write


@pytest.fixture(autouse=True)
def small_input(in_empty_folder):
    write("in.parquet", region=[3, 1, 2])


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("sort gone.parquet --by region -o out", 1, "could not open gone.parquet: No such file"),
        ("sort *.arrow --by region -o out", 1, "no data file matches *.arrow"),
        ("sort in.parquet --by regoin -o out", 1, 'no column "regoin"; did you mean "region"?'),
        ("sort in.parquet --by region -o in.parquet", 1, "in.parquet already exists"),
        ("sort in.parquet --by region -o out --scratch gone", 1, "scratch folder gone"),
        ("sort in.parquet --by region -o out --profile gone/p", 1, "profile gone/p"),
        ("sort in.parquet --by region -o in.parquet/x", 1, "could not create in.parquet/x"),
        ("sort in.parquet --by region -o x.xlsx", 2, "cannot write x.xlsx"),
        ("sort in.parquet --by region -o out --memory 1MB", 2, "the minimum is"),
        ("sort in.parquet --by region -o out --memory lots", 2, '"lots" is not a size'),
        ("sort in.parquet --by region -o out --compression zip", 2, 'did you mean "gzip"?'),
        ("sort in.parquet --by region,, -o out", 2, "expected a column name at character 8"),
        ("sort in.parquet --by region --treads 2", 2, 'did you mean "--threads"?'),
        ("sort in.parquet --by region --profile in.parquet", 2, "a table's name"),
        ("sort in.parquet -o out", 2, "--by is required"),
        ("srot in.parquet", 2, "unknown verb"),
    ],
)
def test_what_can_be_known_is_refused_at_the_start(words, status, message, ranks):
    assert message in failure(*words.split(), status=status, ranks=ranks)


def test_a_profile_replaces_a_profile_but_no_json_table():
    Path("rows.json").write_text('{"version":1}\n')
    assert "a table's name" in failure("head", "in.parquet", "--profile", "rows.json", status=2)
    for _ in range(2):
        riffle("head", "in.parquet", "--profile", "profile.json")


def test_a_map_is_no_key():
    write("types.parquet", all_types(1))
    assert "MAP<STRING, DECIMAL(20,1)>" in failure("sort", "types.parquet", "--by", "map")


@pytest.mark.parametrize("ranks", RANKS)
@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_a_cut_off_file_is_named(ranks, suffix):
    riffle("gen", "users", "--rows", 1000, "-o", f"cut.{suffix}")
    os.truncate(f"cut.{suffix}", os.path.getsize(f"cut.{suffix}") - 3)
    message = failure("convert", "in.parquet", f"cut.{suffix}", "-o", "out", ranks=ranks)
    assert f"could not read cut.{suffix}" in message and "cut off" in message


@pytest.mark.parametrize("ranks", RANKS)
@pytest.mark.parametrize("value", [0x1122334455667788, [0x1122334455667788]])
def test_a_bad_checksum_on_the_last_rank_ends_all(ranks, value):
    table = pa.table({"k": range(7000), "v": [value] * 7000})
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(table, "bad.parquet", 100, write_page_checksum=True, **options)
    data = bytearray(Path("bad.parquet").read_bytes())
    data[data.rindex(bytes.fromhex("8877665544332211"))] ^= 1
    Path("bad.parquet").write_bytes(data)
    message = failure(
        "sort", "bad.parquet", "--by", "k", "-o", "out", "--profile", "profile.json", ranks=ranks
    )
    assert "bad.parquet: row group 69" in message and "checksum" in message
    assert ranks == 1 or f"(rank {ranks - 1} on " in message
    assert "checksum" in json.loads(Path("profile.json").read_text())["error"]


@pytest.mark.parametrize("writer", ["riffle", "pyarrow", "feather"])
def test_random_damage_never_crashes(writer):
    table = all_types(300).select(
        ["bool", "int32", "int64", "float64", "string", "unique", "list", "deep", "row"]
    )
    write("whole.parquet", table)
    if writer == "riffle":
        riffle("convert", "whole.parquet", "-o", "whole.parquet", "--mode", "overwrite")
    if writer == "feather":
        feather.write_feather(table, "whole.parquet", compression="uncompressed")
    whole = Path("whole.parquet").read_bytes()
    rng = random.Random(1)
    for _ in range(40):
        data = bytearray(whole)
        for _ in range(3):
            data[rng.randrange(8, len(data))] = rng.randrange(256)
        Path("damaged").write_bytes(data)
        result = run("convert", "damaged", "-o", "out.arrow", "--mode", "overwrite")
        assert result.returncode == 0 or (
            result.returncode == 1 and result.stderr.startswith(b"error:")
        ), result.stderr


@pytest.mark.parametrize("out", ["out", "out.parquet"])
@pytest.mark.parametrize(
    ("memory", "place"), [("1GB", "could not write out"), ("24MB", "--scratch")]
)
def test_a_failed_write_on_one_rank_ends_all(out, memory, place):
    riffle("gen", "gray", "--rows", 900_000, "-o", "big")
    limit_rank_2 = [
        "bash",
        "-c",
        '[ "${PMIX_RANK:-$PMI_RANK}" != 2 ] || ulimit -f 20000; exec "$@"',
        "-",
    ]
    message = failure(
        "sort", "big", "--by", "k", "-o", out, "--memory", memory, ranks=3, wrapper=limit_rank_2
    )
    assert place in message and "(rank 2 on " in message


def test_a_full_disk_is_called_that():
    with open("/dev/full", "w") as full:
        result = subprocess.run(command("head", "in.parquet"), stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1 and b"disk full" in result.stderr


def test_unconnected_slurm_tasks_are_refused_but_a_batch_script_runs():
    allocation = {"SLURM_JOB_ID": "1", "SLURM_NTASKS": "4", "SLURM_PROCID": "0"}
    step = {**allocation, "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}
    assert f"--mpi={SLURM_MPI}" in failure("convert", "in.parquet", "-o", "out", status=2, env=step)
    riffle("convert", "in.parquet", "-o", "out", env=allocation)


def test_threads_pinned_to_one_core_get_a_warning():
    core = str(min(os.sched_getaffinity(0)))
    result = run("head", "in.parquet", "--threads", 8, ranks=2, wrapper=["taskset", "-c", core])
    assert result.returncode == 0
    assert result.stderr.decode().count("warning: 8 threads will share the 1 core(s)") == 1


@pytest.mark.parametrize("out", ["d", "link"])
def test_a_job_may_overwrite_its_own_input(out):
    riffle("convert", "in.parquet", "-o", "d")
    Path("link").symlink_to("d")
    Path("d").chmod(0o700)
    riffle("sort", "d", "--by", "region", "-o", out, "--mode", "overwrite", ranks=2)
    assert read("d")["region"].to_pylist() == [1, 2, 3]
    assert Path("link").is_symlink() and Path("d").stat().st_mode & 0o777 == 0o700


def test_overwrite_spares_what_is_not_a_table():
    write("d/part-0.parquet", a=[1])
    Path("d/thesis.tex").write_text("years of work")
    assert "thesis.tex" in failure("convert", "in.parquet", "-o", "d", "--mode", "overwrite")
    assert "not a table" in failure(
        "convert", "in.parquet", "-o", "d/thesis.tex", "--mode", "overwrite"
    )


def test_a_failed_overwrite_keeps_the_old_output():
    riffle("convert", "in.parquet", "-o", "d")
    failure(
        "gen", "gray", "--rows", 10**6, "-o", "d", "--mode", "overwrite", wrapper=ulimit("-f 1000")
    )
    assert read("d") == read("in.parquet")


def start_long_overwrite(ranks):
    riffle("convert", "in.parquet", "-o", "d")
    words = [
        "gen",
        "events",
        "--rows",
        10**9,
        "-o",
        "d",
        "--mode",
        "overwrite",
        "--compression",
        "gzip",
    ]
    job = subprocess.Popen(command(*words, ranks=ranks), stdin=subprocess.DEVNULL)
    while not list(Path().glob(".riffle-*/new/part-*")):
        assert job.poll() is None
        time.sleep(0.01)
    return job


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_litter(ranks, number):
    job = start_long_overwrite(ranks)
    job.send_signal(number)
    assert job.wait(30) != 0
    assert sorted(os.listdir()) == ["d", "in.parquet"]
    assert read("d") == read("in.parquet")


def test_the_next_run_clears_up_after_a_killed_one_but_not_a_live_one():
    job = start_long_overwrite(None)
    riffle("convert", "in.parquet", "-o", "d", "--mode", "overwrite")
    job.kill()
    job.wait()
    assert read("d") == read("in.parquet")
    assert len(list(Path().glob(".riffle-*"))) == 1
    riffle("convert", "in.parquet", "-o", "d", "--mode", "overwrite")
    assert sorted(os.listdir()) == ["d", "in.parquet"]


def test_every_verb_has_help_with_examples():
    verbs = [line.split()[0] for line in riffle("--help").splitlines() if line.startswith("  ")]
    assert {"sort", "convert", "head", "schema", "gen"} <= set(verbs)
    for verb in verbs:
        assert f"Examples:\n  riffle {verb} " in riffle(verb, "--help")
