"""What each --mode does to an output that exists."""

import os
import shutil
import signal
from pathlib import Path

import pyarrow.dataset as ds
import pytest
from faults import fault, has_fired, ids, start, wait_for_freeze
from support import failure, riffle, run, write


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    write("a.parquet", id=[1, 2, 3], day=[1, 1, 2])
    write("b.parquet", id=[4, 5], day=[2, 3])
    write("none.parquet", ds.dataset("a.parquet").to_table().slice(0, 0))


def save(source, mode, *options, **launch):
    riffle("convert", f"{source}.parquet", "-o", "out", "--mode", mode, *options, **launch)


def by_day():
    rows = ds.dataset("out", partitioning="hive").to_table().to_pylist()
    return sorted((row["day"], row["id"]) for row in rows)


@pytest.mark.parametrize("mode", ["error", "overwrite", "overwrite-partitions", "append", "ignore"])
def test_every_mode_creates_a_missing_output(mode):
    save("a", mode)
    riffle("convert", "a.parquet", "-o", "one.parquet", "--mode", mode)
    assert ids() == ids("one.parquet") == [1, 2, 3]


@pytest.mark.parametrize("ranks", [None, 3])
def test_appended_parts_follow_the_old_ones(ranks):
    for source in ["none", "a", "none", "b", "b"]:
        save(source, "append", ranks=ranks)
    assert ids() == [1, 2, 3, 4, 5, 4, 5]
    assert Path("out/_SUCCESS").exists() and not list(Path().glob(".*"))


def test_append_keeps_hidden_files_and_permissions():
    save("a", "error", "--partition-by", "day")
    Path("out/_notes").write_text("mine")
    Path("out/day=2").chmod(0o700)
    save("b", "append", "--partition-by", "day")
    assert by_day() == [(1, 1), (1, 2), (2, 3), (2, 4), (3, 5)]
    assert Path("out/_notes").read_text() == "mine"
    assert Path("out/day=2").stat().st_mode & 0o777 == 0o700


def test_appends_at_the_same_time_lose_nothing():
    jobs = [start("convert", "b.parquet", "-o", "out", "--mode", "append") for _ in range(8)]
    assert [job.wait(60) for job in jobs] == [0] * 8
    assert ids() == [4, 5] * 8


def test_an_equal_append_is_not_skipped_while_another_cleans_up():
    words = ["convert", "b.parquet", "-o", "out", "--mode", "append"]
    first = start(*words, env=fault("removing-staging", number=signal.SIGSTOP))
    try:
        wait_for_freeze()
        riffle(*words)
    finally:
        first.send_signal(signal.SIGCONT)
    assert first.wait(60) == 0 and ids() == [4, 5] * 2


@pytest.mark.parametrize("ranks", [None, 3])
def test_overwrite_partitions_replaces_only_those_that_get_rows(ranks):
    for source in ["none", "a", "b", "none"]:
        save(source, "overwrite-partitions", "--partition-by", "day", ranks=ranks)
    assert by_day() == [(1, 1), (1, 2), (2, 4), (3, 5)]
    assert sorted(os.listdir("out")) == ["_SUCCESS", "day=1", "day=2", "day=3"]


def test_ignore_leaves_what_is_there():
    save("a", "error")
    save("b", "ignore", ranks=2)
    assert ids() == [1, 2, 3]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o a.parquet --mode append", "not one file"),
        ("-o out --mode append --format csv", "will not add .csv parts"),
        ("-o out --mode append", "it has folders for day"),
        ("-o out --mode overwrite-partitions --partition-by id", "this job writes folders for id"),
    ],
)
def test_rows_that_would_not_make_one_table_are_refused(words, message):
    save("a", "error", "--partition-by", "day")
    assert message in failure("convert", "b.parquet", *words.split())


@pytest.mark.parametrize("mode", ["append", "overwrite-partitions"])
def test_a_killed_job_is_retried_once_even_without_a_checkpoint(mode):
    words = ["convert", "b.parquet", "-o", "out", "--mode", mode, "--partition-by", "day"]
    old = [(1, 1), (1, 2), (2, 3)]
    new = [*(old if mode == "append" else old[:2]), (2, 4), (3, 5)]
    for step in range(1, 100):
        shutil.rmtree("out", ignore_errors=True)
        save("a", "error", "--partition-by", "day")
        run(*words, env=fault("*", step))
        if not has_fired():
            break
        assert by_day() in (old, new), step
        assert run(*words).returncode == 0
        assert by_day() == new and not list(Path().glob(".*")), step
    assert step > 4
