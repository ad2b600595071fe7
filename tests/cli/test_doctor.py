"""`riffle doctor` on one machine. test_slurm.py has it on several, and doctor_test.cc on 1,000."""

import os
import re
import socket
from pathlib import Path

import pytest
from faults import kill_at, words_of, write_inputs
from support import IS_OPEN_MPI, RANKS, SLURM_MPI, counters, riffle, run

CORES = sorted(os.sched_getaffinity(0))


def doctor(*words, status=0, **options):
    """The text on one line. Insists that nothing is left behind, and on one error if any."""
    before = set(Path().rglob("*"))
    result = run("doctor", *words, **options)
    errors = re.findall("^error: .*", result.stderr.decode(), re.MULTILINE)
    assert (result.returncode, len(errors)) == (status, status), result.stderr.decode()
    assert set(Path().rglob("*")) == before
    text = " ".join(result.stdout.decode().split())
    assert text.count("Remedy") == text.count("Problem") + text.count("Warning")
    assert ("Problem" in text) == (status == 1)
    return text


@pytest.mark.parametrize("ranks", [None, *RANKS])
def test_it_says_what_a_job_gets(ranks):
    options = ["--memory", "1GB", "--scratch", "."]
    text = doctor(*options, "-o", "new/out", "--checkpoint", "ck", ranks=ranks)
    riffle("gen", "users", "--rows", 10, *options, "--profile", "profile.json", ranks=ranks)
    count = ranks or 1
    assert text.count("Ranks") == 1
    assert re.search(rf"Ranks {count} ranks? on 1 host \({socket.gethostname()}\)", text)
    assert f"Cores {sum(counters('threads'))} thread" in text
    assert "a budget of 1 GB" in text or "a budget of 1024 MB" in text
    assert re.search(r"Scratch \. \(\w+\): [\d.]+ .B free; writes [\d.]+ .B/s, reads", text)
    assert f"Output {Path.cwd()} " in text and f"Checkpoint {Path.cwd()} " in text
    assert ("Open MPI" if IS_OPEN_MPI else "MPICH") in text
    assert bool(re.search(r"shared memory .* all-to-all, [\d.]+ .B/s", text)) == (count > 1)
    assert (f"start at most {len(CORES)} rank" in text) == (count > len(CORES))


@pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")
def test_it_finds_idle_cores():
    text = doctor(wrapper=["taskset", "-c", str(CORES[0])])
    assert re.search(r"only 1 of \d+ cores would work, because of the binding", text)
    assert "--bind-to none" in doctor(ranks=2, wrapper=["taskset", "-c", str(CORES[0])])
    assert "leave out --threads" in doctor("--threads", 1)
    assert "would work" not in doctor(env={"SLURM_CPUS_ON_NODE": "1"})


@pytest.mark.skipif(not IS_OPEN_MPI, reason="chooses one of Open MPI's transports")
def test_it_sees_that_neighbours_talk_by_tcp():
    text = doctor(ranks=2, env={"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"})
    assert "Transport TCP over lo within a host" in text and "instead of shared memory" in text


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--scratch /dev/shm", 0, "/dev/shm is a RAM disk"),
        ("--memory 900TB", 0, "would be killed"),
        ("--scratch missing", 1, "could not use the scratch folder missing"),
        ("--memory 1MB", 1, "the minimum is"),
        ("-o /proc/out", 1, "the output folder /proc cannot be written"),
        ("--checkpoint file/ck", 1, "file cannot be written"),
    ],
)
@pytest.mark.parametrize("ranks", [None, 3])
def test_a_problem_does_not_hide_the_rest(words, status, message, ranks):
    Path("file").touch()
    text = doctor(*words.split(), status=status, ranks=ranks)
    assert message in text and all(topic in text for topic in ["Cores", "Memory", "Transport"])


def test_one_task_speaks_for_a_step_that_mpi_has_not_connected():
    step = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
    assert f"srun --mpi={SLURM_MPI}" in doctor(status=1, env=step)
    assert doctor(env={**step, "SLURM_PROCID": "3"}) == ""


def test_under_riffle_run_it_leaves_the_checkpoint_of_a_job_alone():
    write_inputs()
    kill_at("split-written", *words_of("sort"))
    Path("ck").rename(".out.checkpoint")
    saved = set(Path(".out.checkpoint").rglob("*"))
    assert "2 ranks on 1 host" in riffle("run", "-n", 2, "--", "doctor", "-o", "out")
    assert saved and set(Path(".out.checkpoint").rglob("*")) == saved


def test_names_cannot_steer_the_terminal():
    assert "\x1b" not in doctor("--scratch", "a\x1b[2Jb", status=1)
