"""Measures how jobs grow: with ten times the rows, with more ranks, and on slow links."""

import argparse
import json
import os
import statistics
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench import remove

ROOT = Path(__file__).parents[2]
JOBS = {
    "sort": ["sort", "events", "--by", "site,hot_id,at_time"],
    "join": ["join", "events", "users", "--on", "hot_id=id", "--how", "left"],
    "group": ["sql", "-e", "SELECT user_id, count(*), max(amount) FROM 'events' GROUP BY 1"],
}


@dataclass
class Run:
    seconds: float = 0
    resident: dict[int, int] = field(default_factory=dict)  # The peaks, by process.
    descriptors: dict[int, int] = field(default_factory=dict)
    stages: list[Any] = field(default_factory=list)

    def by_rank(self, counter: str) -> list[float]:
        columns = ([rank[counter] for rank in stage["ranks"]] for stage in self.stages)
        return [sum(values) for values in zip(*columns, strict=True)]

    def observe(self, launcher: int) -> None:
        with suppress(OSError, IndexError):  # A rank may end meanwhile.
            lists = Path(f"/proc/{launcher}/task").glob("*/children")
            for rank in " ".join(path.read_text() for path in lists).split():
                if Path(f"/proc/{rank}/comm").read_text() != "riffle\n":
                    continue  # Until it has started, it has the launcher's files.
                peak = Path(f"/proc/{rank}/status").read_text().split("VmHWM:")[1].split()[0]
                self.resident[int(rank)] = 1024 * int(peak)
                count = len(os.listdir(f"/proc/{rank}/fd"))
                self.descriptors[int(rank)] = max(count, self.descriptors.get(int(rank), 0))


def run(launcher: list[str], job: str, *options: str) -> Run:
    remove(Path("out"))
    words = [*launcher, "riffle", *JOBS[job], *options, "-o", "out", "--quiet"]
    result = Run()
    begin = time.perf_counter()
    with subprocess.Popen([*words, "--profile", "profile.json"]) as process:
        while process.poll() is None:
            result.observe(process.pid)
            time.sleep(0.05)
    assert process.returncode == 0
    result.seconds = time.perf_counter() - begin
    result.stages = json.loads(Path("profile.json").read_text())["stages"]
    remove(Path("out"))
    return result


def generate(events: int) -> None:
    for table, rows in [("events", events), ("users", events // 3)]:
        words = ["gen", table, "--rows", str(rows), "-o", table, "--mode", "overwrite", "--quiet"]
        subprocess.run(["riffle", *words], check=True)


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*names: str) -> None:
    show(*names)
    show(*["---"] * len(names))


def megabytes(count: float) -> str:
    return f"{count / 2**20:,.0f}MB"


def measure_rows(events: int) -> None:
    head("Job", "Events", "Seconds", "ns a row", "Resident", "Spilled")
    for rows in (events, 10 * events):
        generate(rows)
        for job in JOBS:
            done = run(["mpirun", "-n", "2"], job, "--memory", "512MB")
            sizes = [sum(done.resident.values()), sum(done.by_rank("bytes_spilled"))]
            times = [f"{done.seconds:.1f}", f"{done.seconds / rows * 1e9:.0f}"]
            show(job, f"{rows:,}", *times, *map(megabytes, sizes))


def messages_sent(ranks: int) -> list[int]:
    """By each rank, from Open MPI's records: "E or I, from, to, N bytes, N msgs sent"."""
    records = (Path(f"sent.{rank}.prof").read_text().splitlines() for rank in range(ranks))
    return [
        sum(int(line.split("\t")[4].split()[0]) for line in lines if line[:2] in ("E\t", "I\t"))
        for lines in records
    ]


def measure_ranks(events: int) -> None:
    head("Job", "Ranks", "Seconds", "Pool", "Resident", "Messages", "Files", "Rank 0")
    generate(events)
    monitoring = {"enable": "1", "enable_output": "3", "filename": "sent"}
    options = [
        w for key, value in monitoring.items() for w in ("--mca", f"pml_monitoring_{key}", value)
    ]
    for job in ("sort", "join"):
        for ranks in (2, 8, 32, 64):
            launcher = ["mpirun", "-n", str(ranks), "--mca", "pml", "ob1,monitoring", *options]
            done = run(launcher, job, "--threads", "1", "--memory", f"{256 * ranks}MB")
            pool = max(
                rank["peak_memory_bytes"] for stage in done.stages for rank in stage["ranks"]
            )
            work = done.by_rank("cpu_seconds")
            show(
                job,
                ranks,
                f"{done.seconds:.1f}",
                megabytes(pool),
                megabytes(max(done.resident.values())),
                f"{statistics.median_high(messages_sent(ranks)):,}",
                max(done.descriptors.values()),
                f"{work[0] / statistics.mean(work):.2f}",
            )


def measure_links(events: int) -> None:
    head("Link", "Seconds", "Sent")
    generate(events)
    lab = [str(ROOT / "slurm" / "slurm-lab.sh"), str(Path("lab").absolute())]
    os.environ.update(OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,sm,tcp")
    subprocess.run([*lab, "up"], check=True, stdout=subprocess.DEVNULL)
    try:
        for rate in ("", "1gbit", "100mbit"):
            for node in "1234" if rate else "":
                limit = f"tc qdisc replace dev eth0 root tbf rate {rate} burst 256kb latency 50ms"
                subprocess.run([*lab, "on", node, *limit.split()], check=True)
            done = run([*lab, "run", "srun", "--mpi=pmix", "-N", "4"], "join", "--threads", "1")
            show(
                rate or "no limit",
                f"{done.seconds:.1f}",
                megabytes(sum(done.by_rank("bytes_sent"))),
            )
    finally:
        subprocess.run([*lab, "down"], check=True)


def main() -> None:
    measures = {"rows": measure_rows, "ranks": measure_ranks, "links": measure_links}
    parser = argparse.ArgumentParser(prog="./dev bench scale", description=__doc__)
    parser.add_argument("what", choices=measures, help="links needs root and Slurm")
    parser.add_argument("--events", type=float, default=3e7)
    parser.add_argument("--dir", type=Path, default=ROOT / "build" / "bench")
    args = parser.parse_args()
    (args.dir / "scale").mkdir(parents=True, exist_ok=True)
    os.chdir(args.dir / "scale")
    measures[args.what](int(args.events))
    for table in ("events", "users"):
        remove(Path(table))


if __name__ == "__main__":
    main()
