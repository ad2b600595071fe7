"""Times jobs with a checkpoint beside the same jobs spilling to the same disk.

    ./dev exec .dev/peers/bin/python tests/bench/checkpoint.py sort join

A job with a checkpoint syncs its output. The other is timed without that, and with it.
"""

import argparse
import os
import subprocess
import time
from pathlib import Path

from bench import remove, warm
from tables import ensure_table

JOBS = {
    "sort": "sort {events} --by site,at_time",
    "join": "join {events} {users} --on user_id=id --strategy hash",
}


def time_job(words: list[str], out: Path) -> tuple[float, float]:
    """Returns the seconds until the job ends, and until its output is on the disk."""
    remove(out)
    os.sync()
    start = time.perf_counter()
    subprocess.run([*words, "-o", str(out)], check=True)
    ended = time.perf_counter()
    for part in out.iterdir():
        with part.open("rb") as file:
            os.fsync(file.fileno())
    synced = time.perf_counter()
    remove(out)
    return ended - start, synced - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    parser.add_argument("--runs", type=int, default=3, help="the best of these counts")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--memory", default="256MB", help="small enough for the job to spill")
    parser.add_argument("--dir", type=Path, default=Path(__file__).parents[2] / "build" / "bench")
    args = parser.parse_args()
    args.dir.mkdir(parents=True, exist_ok=True)
    tables = {name: ensure_table(args.dir, name, "duckdb", 1) for name in ["events", "users"]}
    out = args.dir / "out-checkpoint"

    for job in args.jobs:
        words = ["mpirun", "-n", str(args.ranks), "riffle"]
        words += [word.format(**tables) for word in JOBS[job].split()]
        words += ["--memory", args.memory, "--scratch", str(args.dir)]
        spilled, saved = [], []
        for _ in range(args.runs):
            warm(tables.values())
            spilled.append(time_job(words, out))
            saved.append(time_job([*words, "--checkpoint", str(args.dir / "checkpoint")], out)[1])
        unsynced, synced = (min(times) for times in zip(*spilled, strict=True))
        best = min(saved)
        print(
            f"{job}: checkpoint {best:.2f} s; spilling {synced:.2f} s with its output synced"
            f" ({best / synced - 1:+.0%}), {unsynced:.2f} s without ({best / unsynced - 1:+.0%})",
            flush=True,
        )


if __name__ == "__main__":
    main()
