"""Progress on standard error. A rank that stops itself makes a job long, whatever the machine."""

import contextlib
import os
import re
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from faults import ROWS, SMALL, fault, has_fired, kill_at, victim, wait_until, write_inputs
from support import command, read, run, write
from window import Window

SORT = ["sort", "facts.parquet", "--by", "k"]
CLOSING = r"done: 20,000 rows in [\d.]+ s, peak memory [\d.]+[MG]B"
LAUNCHES = {"alone": ([], None), "mpirun": ([], 2), "run": (["run", "-n", 2, "--"], None)}


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    write_inputs()


@contextlib.contextmanager
def pause(point="split-sent", count=5, rank=0, seconds=1.3):
    """Gives the environment in which a rank stands still for a while."""

    def resume():
        wait_until(has_fired)
        time.sleep(seconds)
        os.kill(victim()[1], signal.SIGCONT)

    env = fault(point, count, signal.SIGSTOP, rank)
    waker = threading.Thread(target=resume)
    waker.start()
    yield env
    waker.join()


def log_of(*words, ranks=None, **pausing):
    with pause(rank=(ranks or 1) - 1, **pausing) as env:
        result = run(*words, ranks=ranks, env=env, tuning=SMALL, keeps_progress=True)
    return result, result.stderr.decode().splitlines()


@contextlib.contextmanager
def stalled_window(launch, *words, point="split-sent", **options):
    """Gives a window that shows a bar, with the job held until the block ends."""
    before, ranks = LAUNCHES[launch]
    env = fault(point, 3, signal.SIGSTOP, rank=1)
    if launch == "alone":  # Stopping the only rank stops its bar too.
        with pause(point, 3) as env:
            window = Window(*words, env=env, tuning=SMALL, **options)
            window.wait_until(lambda: b"%" in window.received)
        yield window
        return
    window = Window(*before, *words, ranks=ranks, env=env, tuning=SMALL, **options)
    try:
        window.wait_until(lambda: has_fired() and any("%" in line for line in window.lines()))
        yield window
    finally:
        wait_until(has_fired)
        with contextlib.suppress(ProcessLookupError):
            os.kill(victim()[1], signal.SIGCONT)


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_log_gets_plain_lines_and_a_closing_one(ranks):
    result, lines = log_of(*SORT, "-o", "out", ranks=ranks)
    assert result.returncode == 0 and not result.stdout and read("out").num_rows == ROWS
    assert not re.search(rb"[\r\x1b]", result.stderr)
    assert re.fullmatch(CLOSING + "( over 3 ranks)?(, .* spilled)?", lines[-1])
    assert all(line.startswith("progress: ") for line in lines[:-1])
    assert any(
        re.fullmatch(r"progress: .* s, stage 1 at \d+%, .* rows, .*/s, .* left: scan facts.*", line)
        for line in lines
    )


def test_the_figures_are_those_of_all_ranks():
    """Of 35 ranks, the last two report through another."""
    write("facts.parquet", row_group_size=100, k=range(35 * 400))
    env = fault("split-sent", 1, signal.SIGSTOP, rank=5)
    words = [*SORT, "-o", "out", "--memory", "1GB", "--threads", 1]
    window = Window(*words, ranks=35, env=env, tuning="split_bytes=100", columns=120)
    try:
        window.wait_until(lambda: re.search(r"97%  13\.[67]K rows", "".join(window.lines())))
    finally:
        wait_until(has_fired)
        os.kill(victim()[1], signal.SIGCONT)
    assert window.finish()[-1].startswith("done: 14,000 rows")


def test_a_sample_is_no_progress():
    """Sorted keys make the sort sample every split, and they are all of this table."""
    write("in.parquet", row_group_size=2000, k=range(200_000))
    _, lines = log_of("sort", "in.parquet", "--by", "k", "-o", "out", "--threads", 1, count=2)
    assert int(re.search(r"stage 1 at (\d+)%", "".join(lines))[1]) < 50


@pytest.mark.parametrize("flag", ["--quiet", "-q"])
def test_quiet_silences_both(flag):
    result, lines = log_of(*SORT, "-o", "out", flag)
    assert result.returncode == 0 and lines == []


def test_a_job_of_under_a_second_says_nothing():
    start = time.monotonic()
    result = run("sql", "-e", "SELECT 1", keeps_progress=True)
    assert result.stderr == b"" or time.monotonic() - start > 1


def test_quiet_does_not_make_another_command_of_it():
    kill_at("split-written", *SORT, "-o", "out")
    words = [*SORT, "--quiet", "-o", "out", "--checkpoint", "ck", "--profile", "profile.json"]
    assert run(*words, tuning=SMALL).stderr == b""
    assert '"restored":true' in Path("profile.json").read_text()


def test_a_script_has_one_closing_line():
    script = "INSERT OVERWRITE DIRECTORY 'a' FROM 'facts.parquet' SELECT id ORDER BY k; SELECT 1"
    _, lines = log_of("sql", "-e", script)
    assert [line[:17] for line in lines if line.startswith("done")] == ["done: 20,001 rows"]


@pytest.mark.parametrize(("launch", "columns"), [("alone", 80), ("mpirun", 30), ("run", 140)])
def test_a_terminal_gets_a_bar_that_goes_away(launch, columns):
    with stalled_window(launch, *SORT, "-o", "out", columns=columns) as window:
        if launch != "alone":
            (bar,) = window.lines()
            assert re.match(r"stage 1 █*░+ +\d+%", bar) and len(bar) < columns
            assert columns < 140 or bar.endswith("scan facts.parquet > exchange range(k)")
    lines = window.finish()
    assert "░".encode() in window.received
    assert re.match(CLOSING, "".join(line.ljust(columns) for line in lines))
    assert len(lines) <= 1 + 70 // columns


@pytest.mark.parametrize("launch", LAUNCHES)
def test_rows_take_the_place_of_the_bar(launch):
    query = "SELECT DISTINCT id % 3 AS n FROM (FROM 'facts.parquet' SELECT id DISTRIBUTE BY k)"
    with stalled_window(launch, "sql", "-e", query + " ORDER BY n", point="split-sent") as window:
        pass
    lines = window.finish()
    assert [line for line in lines if not line.startswith("done: 3 rows")] == list("n-012")


def test_no_line_comes_between_rows_in_one_log():
    write("in.parquet", row_group_size=1000, id=range(400_000))
    with pause("printing", 1) as env, open("log", "wb") as log:
        words = command("convert", "in.parquet", "--threads", 1)
        subprocess.run(words, env={**os.environ, **env}, stdout=log, stderr=log, check=True)
    lines = Path("log").read_text().splitlines()
    assert lines[lines.index("id") + 1 : -1] == list(map(str, range(400_000)))
    assert lines[-1].startswith("done: 400,000 rows")


@pytest.mark.parametrize("launch", LAUNCHES)
def test_an_error_takes_the_place_of_the_bar(launch):
    query = "SELECT 1 DIV (id - 19999) FROM 'facts.parquet' DISTRIBUTE BY k"
    with stalled_window(launch, "sql", "-e", query, "-o", "out", columns=200) as window:
        pass
    lines = window.finish(status=1)
    assert lines[0].startswith("error: ") and not re.search("░|%|done: |progress", "".join(lines))


def test_a_restart_leaves_no_bar_behind():
    with stalled_window("run", *SORT, "-o", "out", columns=200) as window:
        os.kill(victim()[1], signal.SIGKILL)
    lines = window.finish()
    assert any(line.startswith("warning: ") and "starting again" in line for line in lines)
    assert not re.search("░|range", "".join(lines))


def test_a_dumb_terminal_gets_plain_lines():
    with pause() as env:
        window = Window(*SORT, "-o", "out", env={**env, "TERM": "dumb"}, tuning=SMALL)
        assert window.finish()[0].startswith("progress: ")
    assert b"\x1b" not in window.received


def test_a_stage_is_named_without_control_characters():
    write("odd.parquet", row_group_size=500, **{"\x1b[2J\n": range(ROWS)})
    result, lines = log_of("sort", "odd.parquet", "--by", "`\x1b[2J\n`", "-o", "out", count=2)
    assert any(line.endswith(r"range(\x1b[2J\n)") for line in lines)
    assert b"\x1b" not in result.stderr
