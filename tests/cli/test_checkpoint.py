"""A job that is killed or stopped resumes, on any ranks, with the result it would have had."""

import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from faults import (
    JOBS,
    ROWS,
    SMALL,
    assert_result,
    fault,
    has_fired,
    ids,
    kill_at,
    restored,
    resumable,
    start,
    succeed,
    wait_for_freeze,
    without_rename_flags,
    words_of,
    write_inputs,
)
from support import counters, parts, read, write

KILLS = int(os.environ.get("RIFFLE_KILLS", "24"))


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    write_inputs()


def saved_stages():
    return list(Path("ck").glob("*/work/stage-*/manifest"))


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(("before", "after"), [(4, 3), (None, 7), (3, None)])
def test_finished_stages_are_restored_on_other_ranks(job, before, after):
    kill_at("split-written", *words_of(job), "--threads", 2, ranks=before)
    # Only the stages that the write reads are left.
    kept = 2 if job in ("join", "merge") else 1
    assert len(saved_stages()) == kept
    assert not succeed(*words_of(job), "--threads", 1, "--memory", "100MB", ranks=after)
    assert restored() == [True] * kept + [False]
    assert_result(job)
    assert not Path("ck").exists()


def test_a_join_resumes_between_its_two_exchanges():
    kill_at("stage-committed", *words_of("join"), ranks=2)
    succeed(*words_of("join"), ranks=3)
    assert restored() == [True, False, False]
    assert_result("join")


def test_a_stage_without_its_manifest_is_computed_again():
    kill_at("rows-saved", *words_of("sort"), ranks=4, rank=2)
    succeed(*words_of("sort"), ranks=3)
    assert restored() == [False, False]
    assert_result("sort")


def test_rows_that_spill_are_written_once():
    succeed(*words_of("sort"), ranks=2)
    saved, spilled = sum(counters("bytes_saved", 0)), sum(counters("bytes_spilled", 0))
    succeed(*words_of("sort", "again"), ranks=2, tuning=SMALL + ",store_bytes=1,work_bytes=200KB")
    assert spilled <= saved
    assert 0.9 * saved < sum(counters("bytes_spilled", 0)) <= sum(counters("bytes_saved", 0))
    assert sum(counters("bytes_saved", 0)) < 1.5 * saved  # Small segments have more headings.


def test_rows_dealt_in_turn_come_once_and_to_the_same_parts():
    write("ids.parquet", row_group_size=50, id=range(1, 1001))
    words = ["repartition", "ids.parquet", "-n", 10, "-o", "out"]
    kill_at("split-written", *words, ranks=4)
    next(Path("ck").glob("*/work/stage-*/rows-*-2")).unlink()
    assert "damaged" in succeed(*words, ranks=3)
    assert [ids(part) for part in parts("out")] == [list(range(i, 1001, 10)) for i in range(1, 11)]


@pytest.mark.parametrize("seed", range(12))
def test_damage_to_any_file_is_noticed(seed):
    rng = random.Random(seed)
    kill_at("split-written", *words_of("sort"))
    path = next(Path("ck").rglob(["rows-*", "manifest", "job", "statement-0"][seed % 4]))
    data = bytearray(path.read_bytes())
    if seed < 8:
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    else:
        del data[rng.randrange(len(data)) :]
    path.write_bytes(data)
    assert str(path.name) in succeed(*words_of("sort"), ranks=2)
    assert restored() == [False, False]
    assert_result("sort")


@pytest.mark.parametrize("change", ["edit", "add"])
def test_a_checkpoint_of_changed_inputs_is_ignored(change):
    write("in/a.parquet", id=[3, 1, 2])
    words = ["sort", "in", "--by", "id", "-o", "out"]
    kill_at("split-written", *words)
    write("in/a.parquet" if change == "edit" else "in/b.parquet", id=[6, 5, 4])
    reason = "in/a.parquet has changed" if change == "edit" else "in/b.parquet is new"
    assert reason in succeed(*words)
    assert ids() == ([4, 5, 6] if change == "edit" else [1, 2, 3, 4, 5, 6])


def test_an_output_that_was_deleted_is_written_again():
    kill_at("statement-done", *words_of("sort"))
    shutil.rmtree("out")
    assert "has been deleted" in succeed(*words_of("sort"))
    assert_result("sort")


def test_other_commands_and_other_files_are_left_alone():
    Path("ck").mkdir()
    Path("ck/notes.txt").write_text("mine")
    kill_at("split-written", *words_of("sort"))
    other = ["sort", "facts.parquet", "--by", "id desc", "-o", "other"]
    assert "another plan" in resumable(*other).stderr.decode()
    assert restored() == [False, False] and ids("other") == list(reversed(range(ROWS)))
    succeed(*words_of("sort"))
    assert restored() == [True, False]
    assert os.listdir("ck") == ["notes.txt"]


def test_two_jobs_share_a_folder_but_one_command_runs_once():
    words = [*words_of("sort"), "--checkpoint", "ck"]
    first = start(*words, env=fault("split-written", number=signal.SIGSTOP))
    try:
        wait_for_freeze()
        assert b"already running" in resumable(*words_of("sort")).stderr
        assert resumable(*words_of("join", "joined"), ranks=2).returncode == 0
    finally:
        first.send_signal(signal.SIGCONT)
    assert first.wait(60) == 0
    assert_result("sort")
    assert_result("join", "joined")


def test_a_job_that_fails_at_once_leaves_no_checkpoint():
    assert resumable("sort", "facts.parquet", "--by", "nothing", "-o", "out").returncode == 1
    assert not Path("ck").exists()


@pytest.mark.parametrize(
    ("job", "out", "ranks", "number"),
    [
        ("sort", "out", None, signal.SIGTERM),
        ("sort", "out.parquet", None, signal.SIGUSR1),
        ("sort", "out.parquet", 2, signal.SIGUSR1),
        ("split", "out", None, signal.SIGUSR1),
        ("join", "out", 3, signal.SIGTERM),
    ],
)
def test_short_runs_add_up(job, out, ranks, number):
    """Each run is told to stop within a few splits, so no stage is ever done in one."""
    rows_read = []
    for attempt in range(60):
        env = fault("*", 12, number, rank=attempt % (ranks or 1))
        result = resumable(*words_of(job, out), "--threads", 2, ranks=ranks, env=env)
        rows_read.append(sum(counters("rows_written")))
        if result.returncode == 0:
            break
        assert result.returncode == 75 and not Path(out).exists(), result.stderr.decode()
        assert result.stderr.count(b"stopped early") == 1 and b"afresh" not in result.stderr
    assert result.returncode == 0 and attempt >= 2
    assert sum(rows_read) == read(out).num_rows
    assert_result(job, out)
    assert not list(Path().glob(".riffle-*")) and not Path("ck").exists()


@pytest.mark.parametrize("point", ["split-sent", "split-written"])
def test_a_half_done_stage_starts_afresh_on_other_ranks(point):
    assert resumable(*words_of("sort"), env=fault(point, 3, signal.SIGUSR1)).returncode == 75
    assert "afresh" in succeed(*words_of("sort"), ranks=3)
    assert_result("sort")


def test_a_stage_made_in_several_runs_is_restored_on_other_ranks():
    for _ in range(2):
        env = fault("split-sent", 3, signal.SIGUSR1)
        assert resumable(*words_of("sort"), ranks=2, env=env).returncode == 75
    kill_at("split-written", *words_of("sort"), ranks=2)
    succeed(*words_of("sort"), ranks=5)
    assert restored() == [True, False]
    assert_result("sort")


def test_damaged_parts_of_a_stopped_write_are_written_again():
    env = fault("split-written", 4, signal.SIGUSR1)
    assert resumable(*words_of("sort"), env=env).returncode == 75
    with next(Path().glob(".riffle-*/new/part-*")).open("r+b") as part:
        part.write(b"????")
    assert "damaged" in succeed(*words_of("sort"))
    assert_result("sort")


def test_a_job_stops_ahead_of_slurms_deadline():
    now = int(time.time())
    limits = {"SLURM_JOB_START_TIME": str(now - 3400), "SLURM_JOB_END_TIME": str(now + 200)}
    assert resumable(*words_of("sort"), env=limits).returncode == 75
    succeed(*words_of("sort"), env={**limits, "SLURM_JOB_END_TIME": str(now + 3000)})


@pytest.mark.parametrize(
    ("mode", "nfs"), [("error", False), ("overwrite", False), ("append", False), ("append", True)]
)
def test_a_kill_at_every_step_leaves_the_old_output_or_the_new(mode, nfs):
    """The job overwrites or appends to its own input, so doing it twice would show."""
    write("add.parquet", id=[5, 4])
    source = "add.parquet" if mode == "error" else "out add.parquet"
    words = ["sort", *source.split(), "--by", "id", "-o", "out", "--mode", mode]
    old, new = {
        "error": (None, [4, 5]),
        "overwrite": ([2, 1], [1, 2, 4, 5]),
        "append": ([2, 1], [2, 1, 1, 2, 4, 5]),
    }[mode]
    env = without_rename_flags() if nfs else {}
    struck = set()
    for step in range(1, 100):
        shutil.rmtree("out", ignore_errors=True)
        if old:
            write("out/part-00000.parquet", id=old)
        resumable(*words, env={**env, **fault("*", step)})
        if not has_fired():
            break
        struck.add(point := Path("fault").read_text().split()[0])
        assert ids() in (old, new) or point == "output-moved-aside", step
        succeed(*words, env=env)
        assert ids() == new and not Path("ck").exists(), step
    assert {"rows-saved", "output-swapped", "removing-checkpoint"} <= struck
    assert ("output-moved-aside" in struck) == nfs


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_random_kill_resumes_on_another_number_of_ranks(seed):
    rng = random.Random(seed)
    job = rng.choice(list(JOBS))
    out = "out" if job == "split" else rng.choice(["out", "out.parquet"])
    before, after = rng.sample([1, 2, 3, 4, 5], 2)
    rank = rng.choice([0, rng.randrange(before)])
    count = rng.randrange(1, 160 // before + 30)
    while True:
        words = [*words_of(job, out), "--threads", rng.choice([1, 2])]
        resumable(*words, ranks=before, env=fault("*", count, rank=rank))
        if has_fired():
            break
        shutil.rmtree(out) if out == "out" else os.unlink(out)
        count = rng.randrange(1, count)
    if Path(out).exists():
        assert_result(job, out)
    memory = rng.choice(["80MB", "1GB"])
    succeed(*words_of(job, out), "--threads", rng.choice([1, 2]), "--memory", memory, ranks=after)
    assert_result(job, out)
    assert not Path("ck").exists()
