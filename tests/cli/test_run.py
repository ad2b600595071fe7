"""`riffle run` on one machine, and the script that `riffle submit` writes."""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from faults import (
    ROWS,
    SMALL,
    assert_result,
    fault,
    has_fired,
    ids,
    restored,
    start,
    state_of,
    victim,
    wait_for_freeze,
    wait_until,
    words_of,
    write_inputs,
)
from support import command, counters, failure, riffle, run

PROFILE = ["--profile", "profile.json"]


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    write_inputs()


def supervise(*words, options=("-n", 3), env=None):
    result = run("run", *options, "--", *words, env=env, tuning=SMALL)
    return result.returncode, result.stderr.decode()


def hidden():
    return list(Path().glob(".*"))


@pytest.mark.parametrize("ranks", [1, 2, 9])
def test_it_starts_the_ranks_and_leaves_only_the_output(ranks):
    riffle("run", "-n", ranks, "--", *words_of("sort"), *PROFILE)
    assert_result("sort")
    cores = len(os.sched_getaffinity(0))
    assert len(counters("threads")) == ranks and sum(counters("threads")) >= cores - ranks + 1
    assert not hidden()


def test_two_jobs_run_at_once_with_one_scratch_folder():
    jobs = {
        job: start("run", "-n", 2, "--", *words_of(job, job), "--scratch", ".")
        for job in ["sort", "join"]
    }
    for job, process in jobs.items():
        assert process.wait(120) == 0
        assert_result(job, job)


def test_words_reach_the_ranks_as_they_were_typed():
    for name in ['"quoted"', ":", "--mca"]:
        riffle("run", "-n", 2, "--", "convert", "facts.parquet", f"--output={name}")
        assert len(ids(name)) == ROWS
    assert riffle("run", "-n", 2, "--", "head", ":", "-n", 1).startswith("id,k,site,note\n0,")


@pytest.mark.parametrize("rank", [0, 2])
def test_a_dead_rank_is_named_and_costs_one_stage(rank):
    status, errors = supervise(*words_of("join"), *PROFILE, env=fault("split-written", rank=rank))
    assert status == 0 and f"rank {rank} on {socket.gethostname()} died" in errors
    assert restored() == [True, True, False]
    assert_result("join")
    assert not hidden()


def test_a_frozen_rank_is_noticed_and_ended():
    env = fault("split-written", number=signal.SIGSTOP, rank=1)
    status, errors = supervise(*words_of("sort"), options=["-n", 3, "--patience", 4], env=env)
    assert status == 0 and "rank 1 on" in errors and "silent" in errors
    assert state_of(victim()[1]) == "Z"
    assert_result("sort")


def test_a_slow_job_is_not_taken_for_a_frozen_one():
    os.mkfifo("slow.json")  # The root waits for a reader, and the others wait for the root.
    job = start("run", "-n", 2, "--patience", 3, "--", *words_of("sort"), "--profile", "slow.json")
    time.sleep(7)
    descriptor = os.open("slow.json", os.O_RDONLY | os.O_NONBLOCK)
    assert job.communicate(timeout=60)[1] == "" and job.returncode == 0
    os.close(descriptor)


def test_a_job_that_keeps_dying_is_given_up():
    env = {"RIFFLE_TEST_FAULT": f"split-sent 1 {int(signal.SIGKILL)} 1 /dev/null/never"}
    status, errors = supervise(*words_of("sort"), options=["-n", 2, "--retries", 2], env=env)
    assert status == 1 and errors.count("starting again") == 2
    assert "error: giving up after 3 launches: first rank 1 on" in errors
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("words", "status"),
    [("sort facts.parquet --by nothing -o out", 1), ("sort facts.parquet -o out", 2), ("srot", 2)],
)
def test_a_users_error_is_told_once_and_not_retried(words, status):
    actual, errors = supervise(*words.split())
    assert actual == status and errors.startswith("error:") and errors.count("\n") == 1
    assert not hidden()


@pytest.mark.parametrize("point", ["output-written", "output-swapped", "statement-done"])
def test_an_append_is_done_once(point):
    riffle("convert", "facts.parquet", "-o", "out")
    words = ["convert", "facts.parquet", "-o", "out", "--mode", "append"]
    assert supervise(*words, env=fault(point))[0] == 0 and has_fired()
    assert ids() == list(range(ROWS)) * 2
    assert not hidden()


def test_rows_are_printed_once_or_the_job_fails():
    words = ["run", "-n", 2, "--", "sort", "facts.parquet", "--by", "id desc"]
    result = run(*words, env=fault("split-written", 3), tuning=SMALL)
    assert result.returncode == 0 and has_fired()
    printed = [int(line.split(b",")[0]) for line in result.stdout.splitlines()[1:]]
    assert printed == list(reversed(range(ROWS)))
    result = run(*words, env=fault("printing"))
    assert result.returncode == 1 and b"would print again" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM])
def test_a_signal_stops_the_job_and_the_same_command_resumes(number):
    words = [*words_of("sort"), *PROFILE]
    env = fault("split-written", number=signal.SIGSTOP)
    job = start("run", "-n", 1, "--", *words, "--threads", 1, env=env)
    wait_for_freeze()
    job.send_signal(number)
    time.sleep(0.5)
    os.kill(victim()[1], signal.SIGCONT)
    assert job.wait(60) == 75 and not Path("out").exists()
    assert supervise(*words)[0] == 0 and restored() == [True, False]
    assert_result("sort")
    assert not hidden()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_ranks_end_with_their_supervisor(number):
    job = start("run", "-n", 2, "--", "gen", "events", "--rows", 10**9, "-o", "out")
    wait_until(lambda: list(Path().glob(".riffle-*/new/part-*")))
    job.send_signal(number)
    job.communicate(timeout=30)  # Returns once no process holds the pipes.
    assert job.returncode != 0 and not list(Path().glob(".riffle-*"))


def test_a_submitted_script_keeps_every_word():
    name = 'o\'ut $(touch hacked) "x"\\\n#SBATCH --hold\t*'
    options = ["--nodes", 2, "-t", "5", "--comment", 'a "b" #c', "--setup", "echo $((6 * 7))"]
    script = riffle("submit", *options, "--dry-run", "--", "convert", "facts.parquet", "-o", name)
    lines = script.splitlines()
    assert lines[1:4] == ["#SBATCH --nodes=2", "#SBATCH -t 5", r'#SBATCH "--comment=a \"b\" #c"']
    assert "#SBATCH --no-kill" in lines and not any(
        line.startswith("#SBATCH --hold") for line in lines
    )
    assert subprocess.check_output(["bash", "-c", script]) == b"42\n"
    assert len(ids(name)) == ROWS and not Path("hacked").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("submit --nodes 2", "no job is given"),
        ("submit --dry-run -- sort facts.parquet --bye k", "unknown option"),
        ("submit --dry-run -- convert - -o out", "no standard input"),
        ("submit --dry-run --nodes 2 3 -- head facts.parquet", '"3" is not an option'),
        ("run -n 0 -- head facts.parquet", "--ranks takes a whole number"),
        ("run --launcher srun -- head facts.parquet", "inside a Slurm allocation"),
    ],
)
def test_wrong_usage_is_refused_before_anything_starts(words, message):
    assert message in failure(*words.split(), status=2)


def test_it_refuses_to_be_started_as_several_ranks():
    words = command("run", "--", "head", "facts.parquet", ranks=2)
    assert b"starts the ranks itself" in subprocess.run(words, capture_output=True).stderr
