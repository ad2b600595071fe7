"""Submitted jobs on a real four-node Slurm, which slurm/slurm-lab.sh runs in namespaces."""

import json
import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from faults import (
    SMALL,
    assert_result,
    fault,
    has_fired,
    restored,
    victim,
    wait_until,
    words_of,
    write_inputs,
)
from support import SLURM_MPI, counters, read, riffle, without_progress

SLURM = Path(__file__).parents[2] / "slurm"
PROFILE = ["--profile", "profile.json"]


def why_not():
    path = os.environ["PATH"] + ":/usr/sbin"
    for program in ["slurmctld", "slurmd", "sbatch", "munged", "ip"]:
        if not shutil.which(program, path=path):
            return f"{program} is not installed; .ci/run lists Debian's packages"
    if os.geteuid() != 0:
        return "the test cluster needs root"
    if subprocess.run(["unshare", "--net", "--pid", "--fork", "true"]).returncode != 0:
        return "the test cluster needs namespaces"
    return None


class Lab:
    def __init__(self, folder):
        self.folder = folder

    def do(self, *words, env=None, check=True):
        path = f"{Path(os.environ['RIFFLE']).parent}:{os.environ['PATH']}"
        # The nodes share two cores and talk over TCP.
        variables = {"PATH": path, "RIFFLE_TEST_TUNING": SMALL, "OMPI_MCA_pml": "ob1"}
        result = subprocess.run(
            [SLURM / "slurm-lab.sh", self.folder, *map(str, words)],
            env={**os.environ, **variables, "OMPI_MCA_btl": "self,sm,tcp", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not check or result.returncode == 0, result.stderr + log()
        return result

    def submit(self, *words, **options):
        return self.do("run", os.environ["RIFFLE"], "submit", *words, **options).stdout.strip()

    def show(self, job):
        words = self.do("run", "scontrol", "show", "job", job).stdout.split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def finish(self, job):
        """Returns the job's record. Slurm would hold a requeued job for two minutes."""

        def has_ended():
            state = self.show(job)["JobState"]
            if state == "PENDING":
                time.sleep(2)  # A node refuses a job in the second in which it was requeued.
                self.do("run", "scontrol", "update", f"job={job}", "StartTime=now", check=False)
            time.sleep(0.5)
            return state not in ("PENDING", "CONFIGURING", "RUNNING", "COMPLETING")

        wait_until(has_ended, 240)
        return self.show(job)


def log():
    return without_progress(b"".join(map(Path.read_bytes, Path().glob("slurm-*.out")))).decode()


@pytest.fixture
def lab(in_empty_folder, tmp_path_factory):
    if reason := why_not():
        (pytest.fail if "RIFFLE_REQUIRE_SLURM" in os.environ else pytest.skip)(reason)
    write_inputs()
    cluster = Lab(tmp_path_factory.mktemp("lab"))
    cluster.do("up")
    yield cluster
    cluster.do("down")


def freeze(rank):
    """Holds the job in its last stage until the test acts."""
    return fault("split-written", number=signal.SIGSTOP, rank=rank)


def test_a_submitted_job_runs_on_every_node(lab):
    options = ["--nodes", 4, "--time", "10", "--comment", 'a"b\\#$c', "--setup", "echo ready"]
    job = lab.submit(*options, "--wait", "--", *words_of("sort"), *PROFILE)
    assert lab.show(job)["Comment"] == 'a"b\\#$c' and log() == "ready\n"
    assert counters("host") == ["n1", "n2", "n3", "n4"]
    assert counters("threads") == [min(2, len(os.sched_getaffinity(0)))] * 4
    assert_result("sort")
    assert not list(Path().glob(".*"))

    lab.submit("-N", 2, "--ntasks-per-node", 2, "--wait", "--", *words_of("join", "j"), *PROFILE)
    assert counters("host") == ["n1", "n1", "n2", "n2"]
    assert_result("join", "j")


def test_blocks_are_compressed_only_on_a_slow_link(lab):
    def bytes_sent():
        words = ["sort", "gray", "--by", "k", "-o", "sorted", "--mode", "overwrite", *PROFILE]
        launcher = ["srun", f"--mpi={SLURM_MPI}", "-N", 2, os.environ["RIFFLE"]]
        lab.do("run", *launcher, *words, "--memory", "32MB", env={"RIFFLE_TEST_TUNING": ""})
        assert read("sorted") == read("gray").sort_by("k")
        return sum(counters("bytes_sent", stage=0))

    riffle("gen", "gray", "--rows", 200_000, "-o", "gray")
    quick = bytes_sent()
    for node in (1, 2, 3, 4):
        limit = "tc qdisc add dev eth0 root tbf rate 16mbit burst 64kb latency 100ms"
        lab.do("on", node, *limit.split())
    assert bytes_sent() < 0.85 * quick  # Hex digits take half a byte.


def test_a_users_error_fails_the_job_at_once(lab):
    job = lab.submit("--nodes", 2, "--", "sort", "facts.parquet", "--by", "nothing")
    record = lab.finish(job)
    assert (record["JobState"], record["ExitCode"], record["Restarts"]) == ("FAILED", "1:0", "0")
    assert log().startswith("error:") and log().count("\n") == 1


def test_a_profile_and_a_report_lie_beside_the_log(lab):
    Path("logs").mkdir()
    options = ["--nodes", 3, "--patience", 4, "--output", "logs/%x.%j.log"]
    job = lab.submit(*options, "--", *words_of("sort"), env=freeze(2))
    wait_until(has_fired)
    lab.do("crash-node", 3)
    assert lab.finish(job)["JobState"] == "COMPLETED"
    names = [f"riffle-sort.{job}.{end}" for end in ["log", "profile.json", "report.html"]]
    assert sorted(os.listdir("logs")) == names and not list(Path().glob(".*"))
    profile = json.loads(Path("logs", names[1]).read_text())
    launches = [
        (one["outcome"], one["ranks"], one.get("lost_hosts")) for one in profile["launches"]
    ]
    assert launches == [("lost", 3, ["n3"]), ("succeeded", 2, None)]
    assert len(profile["stages"][-1]["ranks"]) == 2
    assert "went on without n3" in Path("logs", names[2]).read_text()


def test_doctor_tells_shared_folders_from_those_of_one_node(lab):
    def doctor(plugin, *words):
        step = ["srun", f"--mpi={plugin}", "-N", 4, "-c", 2, "riffle", "doctor", *words]
        result = lab.do("run", *step, check=False)
        return result.returncode, " ".join(result.stdout.split())

    status, text = doctor(SLURM_MPI, "-o", "out")
    assert status == 0 and "4 ranks on 4 hosts (n[1-4])" in text and "shared by all hosts" in text
    assert "TCP over eth0 between hosts" in text and "from each host to the others" in text
    status, text = doctor(SLURM_MPI, "--checkpoint", lab.folder / "local/ck")
    assert status == 1 and f"on n[2-4], the checkpoint folder {lab.folder}/local is not" in text
    status, text = doctor("none")
    assert status == 1 and text.count(f"srun --mpi={SLURM_MPI}") == 1
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("template", ["supervised", "plain"])
def test_the_templates_run(lab, template):
    script = [SLURM / f"{template}.sbatch", *words_of("sort")]
    lab.do("run", "sbatch", "--wait", "-N", 3, *script, env={"SLURM_MPI_TYPE": SLURM_MPI})
    assert_result("sort")


@pytest.mark.parametrize(("job", "options"), [("sort", []), ("join", ["--patience", 4])])
def test_a_killed_node_costs_one_stage(lab, job, options):
    number = lab.submit("--nodes", 4, *options, "--", *words_of(job), *PROFILE, env=freeze(2))
    wait_until(has_fired)
    lab.do("kill-node", 3)
    record = lab.finish(number)
    assert (record["JobState"], record["Restarts"]) == ("COMPLETED", "0"), log()
    assert "rank 2 on n3" in log() and "without n3" in log()
    assert all(restored()[:-1]) and counters("host") == ["n1", "n2", "n4"]
    assert_result(job)
    assert not list(Path().glob(".*"))


def test_mpirun_may_launch_the_ranks_inside_an_allocation(lab):
    options = ["--nodes", 3, "--launcher", "mpirun"]
    job = lab.submit(*options, "--", *words_of("sort"), *PROFILE, env=freeze(1))
    wait_until(has_fired)
    lab.do("crash-node", 2)
    assert lab.finish(job)["JobState"] == "COMPLETED", log()
    assert restored() == [True, False] and counters("host") == ["n1", "n3"]
    assert_result("sort")


def test_hosts_without_slurm_go_on_without_a_killed_one(lab):
    remote = {"PRTE_MCA_plm_ssh_agent": f"{lab.folder}/rsh", "PRTE_MCA_plm_ssh_no_tree_spawn": "1"}
    remote |= {"HYDRA_LAUNCHER": "rsh", "HYDRA_LAUNCHER_EXEC": f"{lab.folder}/rsh"}
    options = ["-n", 6, "--hosts", "n1,n2,n3", "--patience", 6]
    words = [os.environ["RIFFLE"], "run", *options, "--", *words_of("join"), *PROFILE]
    with ThreadPoolExecutor() as pool:
        job = pool.submit(lab.do, "run", *words, env={**remote, **freeze(1)})
        wait_until(lambda: has_fired() or job.done())
        lab.do("kill-node", 2)
        assert "without n2" in job.result().stderr
    assert restored() == [True, True, False] and sorted(counters("host")) == [
        "n1",
        "n1",
        "n3",
        "n3",
    ]
    assert_result("join")


def test_losing_the_node_with_the_script_requeues_the_job(lab):
    job = lab.submit("-N", 3, "--patience", 8, "--", *words_of("sort"), *PROFILE, env=freeze(0))
    wait_until(has_fired)
    wait_until(lambda: lab.do("run", "squeue", "-s").stdout.count("riffle-g") == 2)
    assert lab.show(job)["BatchHost"] == "n1"
    lab.do("kill-node", 1)
    record = lab.finish(job)
    assert (record["JobState"], record["Restarts"]) == ("COMPLETED", "1"), log()
    assert restored() == [True, False] and counters("host") == ["n2", "n3", "n4"]
    assert_result("sort")


def test_a_cancelled_job_stays_cancelled(lab):
    job = lab.submit("--nodes", 3, "--", *words_of("sort"), env=freeze(1))
    wait_until(has_fired)
    lab.do("run", "scancel", job)
    lab.finish(job)
    time.sleep(4)
    assert (lab.show(job)["JobState"], lab.show(job)["Restarts"]) == ("CANCELLED", "0")


def test_the_time_limit_requeues_the_job_with_its_progress(lab):
    words = [*words_of("sort"), *PROFILE, "--threads", 1]
    job = lab.submit("--nodes", 2, "--time", 1, "--patience", 120, "--", *words, env=freeze(1))
    wait_until(has_fired)
    # A job of one minute is told to stop 20 seconds before its end.
    wait_until(lambda: time.sleep(1) or lab.show(job)["RunTime"] >= "00:00:43")
    host, process = victim()
    lab.do("on", host[1:], "bash", "-c", f"kill -CONT {process}")
    record = lab.finish(job)
    assert (record["JobState"], record["Restarts"]) == ("COMPLETED", "1"), log()
    assert "stopped early" in log() and restored() == [True, False]
    assert counters("rows_written")[0] == 0  # The first run had finished that rank's share.
    assert_result("sort")
